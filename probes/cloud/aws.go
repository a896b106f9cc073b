package cloud

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"driftgate/probes/transport"
)

// BedrockKeyVariable is where AWS's own tools look for a Bedrock API key.
const BedrockKeyVariable = "AWS_BEARER_TOKEN_BEDROCK"

type awsSigner struct {
	credentials aws.CredentialsProvider
	signer      *v4.Signer
	region      string
}

func findAWS(ctx context.Context, region string) (Signer, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion(region), config.WithLogger(logging.Nop{}),
		// Credentials must outlast the way to the server.
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }))
	if err == nil {
		_, err = settings.Credentials.Retrieve(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("found no AWS credentials that work: %w\nexport %s, set AWS_PROFILE, or give the job a role", masked(err), BedrockKeyVariable)
	}
	if region = cmp.Or(region, settings.Region); region == "" {
		return nil, errors.New("the base URL names no AWS region to sign for: set AWS_REGION")
	}
	return awsSigner{settings.Credentials, v4.NewSigner(), region}, nil
}

func (s awsSigner) Sign(ctx context.Context, call transport.Call) (secrets transport.Secrets, _ *transport.Setback) {
	credentials, err := s.credentials.Retrieve(ctx)
	if refusal, refused := errors.AsType[*smithyhttp.ResponseError](err); refused {
		return secrets, AWS.notRenewed(err, refusal.HTTPStatusCode())
	} else if err != nil {
		return secrets, AWS.notRenewed(err, 0)
	}
	request, problem := call.Request(ctx)
	if problem != nil {
		return secrets, problem
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(call.Payload))
	if err := s.signer.SignHTTP(ctx, credentials, request, hash, "bedrock", s.region, time.Now()); err != nil {
		return secrets, transport.Failed(transport.CauseAuth, "signing the request: %v", masked(err))
	}
	for _, secret := range []string{credentials.AccessKeyID, credentials.SecretAccessKey, credentials.SessionToken} {
		secrets.AddKey(secret)
	}
	_, signature, _ := strings.Cut(call.Header.Get("Authorization"), "Signature=")
	secrets.AddSignature(signature)
	return secrets, nil
}

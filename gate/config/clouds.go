package config

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"driftgate/probes/apis"
	"driftgate/probes/cloud"
)

// CloudKey takes the place of a variable's name for an endpoint that takes its cloud's standard credentials.
const CloudKey = "cloud"

func (t Target) hasKey() bool { return t.KeyVariable() != NoKey && t.KeyVariable() != CloudKey }

// address is empty for a target that is not valid.
func (t Target) address() apis.Address {
	address, _ := t.Endpoint(func(string) string { return "" }).Address()
	return address
}

// Keyed is [File.Target], with the choice of credential made for a target on a cloud that names none. It looks up no credential.
func (c *File) Keyed(name string, getenv Getenv) Target {
	t := c.Target(name)
	address := t.address()
	if t.APIKeyEnv != "" || address.Cloud == "" {
		return t
	}
	hasDefault := getenv.Secret(DefaultKeyVariable) != ""
	switch {
	// A gateway with a key of its own works the same, whether or not the machine has one for Bedrock.
	case address.Cloud == cloud.AWS && getenv.Secret(cloud.BedrockKeyVariable) != "" && (!hasDefault || cloud.AWS.Owns(address.Base())):
		t.APIKeyEnv = cloud.BedrockKeyVariable
	case !hasDefault:
		t.APIKeyEnv = CloudKey
	}
	return t
}

// signerKey tells apart the signers that targets can share, so that a fleet logs in once.
type signerKey struct {
	cloud  cloud.Cloud
	region string
}

// signer finds the credentials of a target that [File.checkSecrets] has passed. It is nil for a target that needs none.
func (c *File) signer(t Target) (cloud.Signer, error) {
	if t.KeyVariable() != CloudKey {
		return nil, nil
	}
	address := t.address()
	key := signerKey{address.Cloud, address.Cloud.Region(address.Base())}
	if signer, found := c.Operator.signers[key]; found {
		return signer, nil
	}
	signer, err := key.cloud.Find(context.Background(), key.region)
	if err != nil {
		return nil, err
	}
	if c.Operator.signers == nil {
		c.Operator.signers = map[signerKey]cloud.Signer{}
	}
	c.Operator.signers[key] = signer
	return signer, nil
}

// checkCloudSecrets keeps a cloud's credentials to its own URLs and the allowed hosts, and reports whether the target sends any.
func (c *File) checkCloudSecrets(name string, t Target, given *url.URL) (bool, error) {
	address, limited := t.address(), len(c.Operator.AllowedHosts) > 0
	sends := t.KeyVariable() == CloudKey
	if entry := strings.ToUpper(string(address.Cloud)); sends {
		switch {
		case address.Cloud == "":
			return false, errors.New("api-key-env: cloud is for the bedrock API and for Vertex AI's URLs, and this is neither")
		case limited && !c.Operator.allows(entry, given):
			return false, fmt.Errorf("the %s credentials would go to %s://%s, which --allow-host does not allow for them", address.Cloud, given.Scheme, given.Host)
		case !limited && !address.Cloud.Owns(address.Base()):
			return false, fmt.Errorf("the base URL is not %s's own, so it gets no %[1]s credentials: export %s, set api-key-env to another variable or to %q, "+
				"or if %s should get them, give --allow-host %s=%[4]s", address.Cloud, DefaultKeyVariable, NoKey, given.Host, entry)
		}
	}
	for _, variable := range t.Variables() {
		// A command line that names both the key and the URL is the operator's word.
		typed := c.fromFlags && c.Targets[name].APIKeyEnv == variable
		if !strings.EqualFold(variable, cloud.BedrockKeyVariable) || typed {
			continue
		}
		if sends = true; !limited && !cloud.AWS.Owns(address.Base()) {
			return false, fmt.Errorf("the base URL is not AWS's own, so it does not get %s: if %s should, give --allow-host %[1]s=%[2]s", variable, given.Host)
		}
	}
	return sends, nil
}

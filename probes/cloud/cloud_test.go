package cloud_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/cloud"
)

// Owns only compares text, so none of these hosts is contacted.
func TestACloudOwnsNoURLThatAStrangerCanRent(t *testing.T) {
	const path = "/v1/projects/p/locations/l/publishers/google"
	for text, owner := range map[string]cloud.Cloud{
		"https://bedrock-runtime.us-east-1.amazonaws.com":                                       cloud.AWS,
		"https://Bedrock-Runtime-FIPS.us-gov-west-1.amazonaws.com.:443":                         cloud.AWS,
		"https://bedrock-mantle.eu-west-1.api.aws/v1":                                           cloud.AWS,
		"https://vpce-0a1-b2.bedrock-runtime.eu-west-1.vpce.amazonaws.com":                      cloud.AWS,
		"https://aiplatform.googleapis.com" + path:                                              cloud.Google,
		"https://europe-west12-aiplatform.googleapis.com" + path:                                cloud.Google,
		"https://aiplatform.eu.rep.googleapis.com" + path:                                       cloud.Google,
		"http://bedrock-runtime.us-east-1.amazonaws.com":                                        "",
		"https://bedrock-runtime.us-east-1.amazonaws.com:8443":                                  "",
		"https://bedrock-runtime.us-east-1.amazonaws.com/async-invoke":                          "",
		"https://bedrock-runtime.us-east-1.amazonaws.com.example":                               "",
		"https://bedrock-runtime.s3.amazonaws.com":                                              "",
		"https://bedrock-runtime.s3-us-west-2.amazonaws.com":                                    "",
		"https://bedrock-runtime.s3-website-us-east-1.amazonaws.com":                            "",
		"https://bedrock-runtime.execute-api.us-east-1.amazonaws.com":                           "",
		"https://vpce-0a1.vpce-svc-0b2.us-east-1.vpce.amazonaws.com":                            "",
		"https://bedroc\u212a-runtime.us-east-1.amazonaws.com":                                  "",
		"https://aiplatform.storage.googleapis.com" + path:                                      "",
		"https://storage.googleapis.com" + path:                                                 "",
		"https://a.us-east5-aiplatform.googleapis.com" + path:                                   "",
		"https://aiplatform.googleapis.com/v1/projects/p/locations/l/endpoints/1":               "",
		"https://aiplatform.googleapis.com/v1/projects/p/locations/l/endpoints/1/invoke" + path: "",
	} {
		base, err := url.Parse(text)
		require.NoError(t, err)
		for _, c := range []cloud.Cloud{cloud.AWS, cloud.Google} {
			assert.Equal(t, c == owner, c.Owns(*base), "%s, %s", c, text)
		}
	}
}

func TestTheRegionComesFromTheHost(t *testing.T) {
	for host, want := range map[string]string{
		"bedrock-runtime.ap-southeast-2.amazonaws.com": "ap-southeast-2", "vpce-0a1.bedrock-runtime.eu-west-1.vpce.amazonaws.com": "eu-west-1", "gateway.example": "",
	} {
		assert.Equal(t, want, cloud.AWS.Region(url.URL{Host: host}))
	}
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"driftgate/probes/cloud"
	"driftgate/probes/transport"
)

// Operator is what the person who runs driftgate says, as against the config, which a pull request can edit.
type Operator struct {
	// AllowedHosts, if any, are the only places that a secret may go.
	AllowedHosts []AllowedHost
	// KeyVariable holds the key of targets that name none. [NoKey] applies to every target.
	KeyVariable string
	// CAFile takes the place of every target's own.
	CAFile string

	// signers holds the cloud credentials that have been found so far.
	signers map[signerKey]cloud.Signer
}

// AllowedHost is a place that secrets may go.
type AllowedHost struct {
	// variable, if set, is the one secret that the entry is for. That secret then goes to no other entry's host.
	variable string
	// name may start with "*.", and port is empty for any.
	name, port string
	plainHTTP  bool
}

// ParseAllowedHost reads [VARIABLE=][http://]HOST[:PORT]. Its error never quotes the text, which may be a pasted secret.
func ParseAllowedHost(text string) (AllowedHost, error) {
	var allowed AllowedHost
	if variable, rest, bound := strings.Cut(text, "="); bound && checkVariable(variable) == nil {
		allowed.variable, text = variable, rest
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.User != nil || address.Scheme != "https" && address.Scheme != "http" || strings.Trim(address.Path, "/")+address.RawQuery != "" ||
		!hostPattern().MatchString(address.Hostname()) {
		return allowed, errors.New("give a host with no path, such as api.example.com, *.example.com, host:8443 or VARIABLE=host")
	}
	allowed.name, allowed.port, allowed.plainHTTP = transport.HostName(address), address.Port(), address.Scheme == "http"
	return allowed, nil
}

var hostPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\*\.)?[\w:][\w.:-]*$`) })

func (a AllowedHost) covers(address *url.URL) bool {
	name, port := transport.HostName(address), cmp.Or(address.Port(), map[string]string{"https": "443", "http": "80"}[address.Scheme])
	domain, wild := strings.CutPrefix(a.name, "*")
	ip, _ := netip.ParseAddr(name)
	private := address.Scheme == "https" || a.plainHTTP || ip.IsLoopback() || name == "localhost"
	return (name == a.name || wild && strings.HasSuffix(name, domain)) && cmp.Or(a.port, port) == port && private
}

// isFor ignores case, as Windows does in a variable's name.
func (a AllowedHost) isFor(variable string) bool { return strings.EqualFold(a.variable, variable) }

// ties reports whether the operator has named a host for this very variable.
func (o Operator) ties(variable string) bool {
	return slices.ContainsFunc(o.AllowedHosts, func(a AllowedHost) bool { return a.isFor(variable) })
}

func (o Operator) allows(variable string, address *url.URL) bool {
	tied := o.ties(variable)
	return slices.ContainsFunc(o.AllowedHosts, func(a AllowedHost) bool {
		return (a.isFor(variable) || a.variable == "" && !tied) && a.covers(address)
	})
}

// platformCredential matches the variables in which CI systems, clouds and registries keep their own credentials.
var platformCredential = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(` + strings.Join([]string{
		`(GITHUB|GH|GITLAB|GITEA|FORGEJO)_(ENTERPRISE_|PRIVATE_|ACCESS_)?(TOKEN|PAT)`, `ACTIONS_.*`, `INPUT_.*TOKEN`,
		`CI_(JOB|BUILD|REGISTRY|DEPLOY|DEPENDENCY_PROXY|REPOSITORY|NETRC)_.*`, `DOCKER_(AUTH_CONFIG|PASSWORD|TOKEN)`,
		`SYSTEM_ACCESSTOKEN`, `AZURE_DEVOPS_.*`, `(CIRCLE|BUILDKITE|BITBUCKET|DRONE|TRAVIS|JENKINS|TEAMCITY|CODEBUILD|ARGOCD)_.*`,
		`AWS_(ACCESS|SECRET|SESSION|SECURITY|CONTAINER|WEB_IDENTITY)_.*`,
		`AZURE_(CLIENT_.*|CREDENTIALS|PASSWORD|FEDERATED_.*|STORAGE_.*)`, `ARM_.*`, `IDENTITY_HEADER`, `MSI_SECRET`,
		`GOOGLE_(.*CREDENTIALS|GHA_.*|OAUTH_.*|CLOUD_KEYFILE_JSON)`, `(CLOUDSDK|GCLOUD)_.*`, `GCP_(SA_KEY|CREDENTIALS)`,
		`(ALIBABA_CLOUD|ALICLOUD)_(ACCESS|SECRET|SECURITY)_.*`, `OCI_CLI_.*`, `(DIGITALOCEAN|HCLOUD|VERCEL|FLY_API|NETLIFY_AUTH)_(ACCESS_)?TOKEN`,
		`CLOUDFLARE_API_(TOKEN|KEY)`, `KUBE(CONFIG.*|_TOKEN)`, `VAULT_.*TOKEN`, `TF_TOKEN_.*`, `(NPM|NODE_AUTH)_TOKEN`, `SSH_.*KEY`,
	}, "|") + `)$`)
})

// reroutingHeaders ask a shared front end to hand a request to another site.
var reroutingHeaders = []string{"host", "forwarded", "x-forwarded-host", "x-original-host", "x-host"}

// Target returns a target as the operator's word leaves it.
func (c *File) Target(name string) Target {
	t := c.Targets[name]
	if t.APIKeyEnv == "" || c.Operator.KeyVariable == NoKey {
		t.APIKeyEnv = c.Operator.KeyVariable
	}
	t.CAFile = cmp.Or(c.Operator.CAFile, t.CAFile)
	return t
}

// checkSecrets refuses a target that would send a secret where the operator has not let it go.
func (c *File) checkSecrets(name string, t Target) error {
	address, err := url.Parse(strings.TrimSpace(t.BaseURL))
	if err != nil {
		return errors.New("the base URL must look like https://host/v1")
	}
	ofCloud, err := c.checkCloudSecrets(name, t, address)
	if err != nil {
		return err
	}
	limited := len(c.Operator.AllowedHosts) > 0
	for _, variable := range t.Variables() {
		switch {
		case limited && !c.Operator.allows(variable, address):
			return fmt.Errorf("%s would go to %s://%s, which --allow-host does not allow for it", variable, address.Scheme, address.Host)
		case !c.Operator.ties(variable) && !c.fromFlags && variable != c.Operator.KeyVariable && platformCredential().MatchString(variable):
			return fmt.Errorf("%s is a credential of a CI system or a cloud, which a config cannot name by itself: if %s should get it, give --allow-host %[1]s=%[2]s",
				variable, address.Host)
		}
	}
	if bound := ofCloud || limited && len(t.Variables()) > 0; !bound || c.fromFlags {
		return nil
	}
	if t.CAFile != c.Operator.CAFile {
		return errors.New("the config's ca-file would let another server pass for a host that may get a secret: give the file with --ca-file")
	}
	for _, header := range slices.Concat(slices.Collect(maps.Keys(t.Headers)), slices.Collect(maps.Keys(t.HeaderEnv)), []string{t.RoutingHeader}) {
		if slices.Contains(reroutingHeaders, strings.ToLower(header)) {
			return fmt.Errorf("the header %s could send a secret on to a host that may not get it: remove it", header)
		}
	}
	return nil
}

package reporters

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"driftgate/probes"
	"driftgate/probes/cloud"
)

// curlScript sends a request again. The body goes through the shell's own printf, which no limit on arguments binds.
func curlScript(t *probes.Transcript) []byte {
	var script bytes.Buffer
	script.WriteString("#!/bin/sh\n# Sends one request again, and prints its reply.\n")
	if t.Altered {
		script.WriteString("# Something that may be a secret was taken out of the body. Put it back where it says [redacted].\n")
	}
	fmt.Fprintf(&script, "printf '%%s' %s |\n  curl --silent --show-error --globoff --data-binary @-", shellescape.Quote(t.Body))
	option := func(name string, value ...probes.Piece) {
		fmt.Fprintf(&script, " \\\n    %s %s", name, shellWord(value))
	}
	for _, name := range slices.Sorted(maps.Keys(t.Headers)) {
		option("--header", append(probes.Phrase{{Text: name + ": "}}, t.Headers[name]...)...)
	}
	switch t.Signed {
	case cloud.AWS:
		option("--aws-sigv4", probes.Piece{Text: "aws:amz:"}, probes.Piece{Variable: "AWS_REGION"}, probes.Piece{Text: ":bedrock"})
		option("--user", probes.Piece{Variable: "AWS_ACCESS_KEY_ID"}, probes.Piece{Text: ":"}, probes.Piece{Variable: "AWS_SECRET_ACCESS_KEY"})
		script.WriteString(" \\\n    ${AWS_SESSION_TOKEN:+--header \"X-Amz-Security-Token: $AWS_SESSION_TOKEN\"}")
	case cloud.Google:
		option("--header", probes.Piece{Text: "Authorization: Bearer "}, probes.Piece{Variable: "ACCESS_TOKEN"})
	}
	option("--url", t.URL...)
	script.WriteString("\n")
	return script.Bytes()
}

// shellWord quotes a phrase as one word. The shell stops at a variable that is not set, and names it.
func shellWord(phrase probes.Phrase) string {
	var word, text strings.Builder
	flush := func() {
		if text.Len() > 0 {
			word.WriteString(shellescape.Quote(text.String()))
			text.Reset()
		}
	}
	for _, piece := range phrase {
		if text.WriteString(piece.Text); piece.Variable != "" {
			flush()
			fmt.Fprintf(&word, `"${%s:?}"`, piece.Variable)
		}
	}
	flush()
	return word.String()
}

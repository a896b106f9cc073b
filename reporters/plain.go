package reporters

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// ciMarker matches what CI systems obey: GitHub's "::" at the start of a line,
// the "##[" family (GitHub, Azure, TeamCity), GitLab's sections, and the
// attachments of JUnit viewers.
var ciMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^ *::|##\w*\[|section_(?:start|end):|\[\[ATTACHMENT\|`)
})

// Plain makes any text safe as one line, or the end of one, in a terminal or a
// CI log. Line breaks become spaces. Control bytes, which ANSI sequences need,
// invisible characters and bad UTF-8 become U+FFFD rather than vanish, so that
// two different labels never print alike. CI commands are broken by a space.
func Plain(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case isHidden(r):
			return utf8.RuneError
		default:
			return r
		}
	}, text)
	if !strings.ContainsAny(text, ":[") {
		return text
	}
	return ciMarker().ReplaceAllStringFunc(text, func(marker string) string {
		if rest, ok := strings.CutPrefix(marker, "##"); ok {
			return "## " + rest
		}
		last := len(marker) - 1
		return marker[:last] + " " + marker[last:]
	})
}

func isHidden(r rune) bool { return !unicode.IsGraphic(r) }

// clip cuts text to at most limit bytes, and marks the cut.
func clip(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

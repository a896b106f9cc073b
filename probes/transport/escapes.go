package transport

import (
	"html"
	"iter"
	"regexp"
	"strconv"
	"sync"
)

// view is a text with some layers of escapes undone.
type view struct {
	text string
	// origin maps an offset in text to one in the text as it came.
	origin func(int) int
}

// views yields text as it came, and again after each layer of escapes.
func views(text string) iter.Seq[view] {
	return func(yield func(view) bool) {
		v := view{text, func(offset int) int { return offset }}
		for layer := 0; yield(v) && layer < escapeLayers && escape().MatchString(v.text); layer++ {
			v = unescape(v)
		}
	}
}

// escape matches one escape of a URL, a string literal or a page.
var escape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%[[:xdigit:]]{2}|\\(u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[[:punct:]])|&#?\w{2,8};`)
})

// unescape undoes one layer, and remembers where each byte came from.
func unescape(outer view) view {
	var text []byte
	var origins []int
	copied := 0
	copyTo := func(end int) {
		for ; copied < end; copied++ {
			text, origins = append(text, outer.text[copied]), append(origins, copied)
		}
	}
	for _, span := range escape().FindAllStringIndex(outer.text, -1) {
		copyTo(span[0])
		for _, c := range []byte(meaning(outer.text[span[0]:span[1]])) {
			text, origins = append(text, c), append(origins, span[0])
		}
		copied = span[1]
	}
	copyTo(len(outer.text))
	origins = append(origins, len(outer.text))
	return view{string(text), func(offset int) int { return outer.origin(origins[offset]) }}
}

func meaning(escaped string) string {
	switch escaped[0] {
	case '&':
		return html.UnescapeString(escaped)
	case '%':
		escaped = `\x` + escaped[1:]
	}
	if text, err := strconv.Unquote(`"` + escaped + `"`); err == nil {
		return text
	}
	return escaped[1:]
}

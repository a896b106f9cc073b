package reporters

import (
	"bufio"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
)

const screenWidth = 100

// style is an ANSI graphic rendition.
type style string

const (
	unstyled style = ""
	bold     style = "1"
	dim      style = "2"
	red      style = "1;31"
	green    style = "32"
	yellow   style = "33"
)

// styleOf colours a decision, a status or an action.
func styleOf[Word ~string](word Word) style { return toneOf(word).style() }

func (t tone) style() style {
	return map[tone]style{good: green, bad: red, doubtful: yellow, muted: dim}[t]
}

// column is a short text, padded to a width, that stands before a row's text.
type column struct {
	text  string
	width int
	style style
}

// screen prints rows of cleaned and wrapped text. Flush reports the first error.
type screen struct {
	*bufio.Writer
	color bool
}

// row prints the columns, then text, which wraps under its own start.
func (s screen) row(text string, columns ...column) {
	var lead strings.Builder
	indent := 0
	for _, c := range columns {
		cell := Plain(c.text)
		length := utf8.RuneCountInString(cell)
		padding := max(c.width-length, 1)
		indent += length + padding
		if s.color && c.style != unstyled {
			cell = fmt.Sprintf("\x1b[%sm%s\x1b[0m", c.style, cell)
		}
		lead.WriteString(cell + strings.Repeat(" ", padding))
	}
	indent = min(indent, screenWidth/2)
	prefix := lead.String()
	for line := range strings.SplitSeq(wordwrap.WrapString(unbroken(Plain(text)), uint(screenWidth-indent)), "\n") {
		// Wrapping makes new line starts, so each line is cleaned again.
		fmt.Fprintln(s, strings.TrimRight(prefix+Plain(line), " "))
		prefix = strings.Repeat(" ", indent)
	}
}

var command = regexp.MustCompile("`driftgate [^`]*`")

// unbroken keeps each command on one line, to be copied. [Plain] turns its spaces back.
func unbroken(text string) string {
	return command.ReplaceAllStringFunc(text, func(found string) string { return strings.ReplaceAll(found, " ", "\u00a0") })
}

func (s screen) blank() { fmt.Fprintln(s) }

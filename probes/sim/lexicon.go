package sim

import (
	"strings"
	"sync"
)

// lexiconSize is a power of two, so that an odd stride never repeats a word.
const lexiconSize = 128

// lexicon is the words of one language, as they start a reply and as they continue it.
type lexicon struct{ opening, inner []string }

var english = sync.OnceValue(func() (l lexicon) {
	for word := range strings.FieldsSeq(`
		the a in of and to with on once upon time there was is it that
		under over near beyond through where when while every some no one two old new small
		great quiet bright dark warm cold soft wild red blue green gold silver night day dawn
		river stone tree wind rain star moon sun sea sky field road house door light shadow
		fox bird cat wolf child king friend voice heart hand dream song story secret world home
		runs sings waits falls rises turns finds keeps holds knows sees says walks sleeps grows shines
		here now then still always never again softly slowly alone far long deep high sure well
		apple maple iron amber coral cedar olive pearl violet tiger robin salmon piano chess paris seven`) {
		l.opening, l.inner = append(l.opening, strings.ToUpper(word[:1])+word[1:]), append(l.inner, " "+word)
	}
	return l
})

// alphabets are runs of letters, from which made-up words are spelt.
var alphabets = []struct {
	names   string
	first   rune
	letters rune
}{
	{"chinese mandarin", '一', 0x5200}, {"japanese hiragana", 'ぁ', 86}, {"korean hangul", '가', 11172},
	{"russian cyrillic", 'а', 32}, {"hindi devanagari", 'क', 37}, {"thai", 'ก', 46}, {"arabic", 'ا', 20}, {"emoji emojis", '😀', 80},
}

// lexiconFor picks the language that a prompt names, or else one that it is written in.
func lexiconFor(prompt string) lexicon {
	words := contentWords(prompt)
	for _, a := range alphabets {
		if overlap(words, a.names) > 0 {
			return spell(a.first, a.letters)
		}
	}
	for _, a := range alphabets {
		if strings.ContainsFunc(prompt, func(r rune) bool { return a.first <= r && r < a.first+a.letters }) {
			return spell(a.first, a.letters)
		}
	}
	return english()
}

func spell(first, letters rune) lexicon {
	words := make([]string, lexiconSize)
	for i := range rune(lexiconSize) {
		if words[i] = string(first + i%letters); i >= letters {
			words[i] += string(first + i/letters)
		}
	}
	return lexicon{words, words}
}

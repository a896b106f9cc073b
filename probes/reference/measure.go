package reference

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"driftgate/probes/families"
	"driftgate/probes/reference/tokenizer"
)

const (
	// unknownOverhead bounds the chat overhead where no template is known. It
	// leaves room for a default system prompt as long as SmolLM3's.
	unknownOverhead = 300
	// systemTurnOverhead is room for a server that gives the system message a
	// turn of its own although the template has none.
	systemTurnOverhead = 12
)

// pinnedDate is the day for which Counts hold. Changing it changes artifacts.
func pinnedDate() time.Time { return time.Date(2027, time.January, 2, 12, 0, 0, 0, time.UTC) }

// otherDates covers every day and hour of a leap year, and the years to come.
func otherDates() []time.Time {
	var dates []time.Time
	for day := range 366 {
		dates = append(dates, time.Date(2028, time.January, 1+day, day%24, day%60, day%60, 0, time.UTC))
	}
	for years := -2; years <= 13; years++ {
		dates = append(dates, pinnedDate().AddDate(years, 0, 0))
	}
	return dates
}

// counter counts chats for one model.
type counter struct {
	vocabulary *tokenizer.Tokenizer
	template   *tokenizer.Template
	// foldSystem puts the system message at the head of the user's.
	foldSystem bool
}

// measure fills in r's counts, ranges and caveats.
func (r *Reference) measure(ctx context.Context, files modelFiles) error {
	config, err := files.config()
	if err != nil {
		return err
	}
	var c counter
	if c.vocabulary, err = tokenizer.Parse(files.vocabulary, files.text[files.vocabulary], r.Pattern, config); err != nil {
		return err
	}
	if config.ChatTemplate == "" {
		return r.measureText(c)
	}
	if c.template, err = tokenizer.CompileTemplate(config.ChatTemplate, config.SpecialTokens); err != nil {
		return err
	}
	pinned := tokenizer.Chat{Now: pinnedDate()}
	_, err = c.render(probeNamed(families.ShortSystem), pinned)
	c.foldSystem = errors.Is(err, tokenizer.ErrChatRefused)
	prompt, err := c.render(probeNamed(families.ShortSystem), pinned)
	if err != nil {
		return err
	}
	if files.vocabulary != tokenizerFile {
		if err := c.checkControlTokens(prompt); err != nil {
			return err
		}
	}
	if err := r.countProbes(func(probe families.CountProbe) (int, error) { return c.count(probe, pinned) }); err != nil {
		return err
	}
	if err := r.allowForSettings(ctx, c); err != nil {
		return err
	}
	if c.foldSystem {
		r.Caveats = append(r.Caveats, NoSystemRole)
		r.ShortSystem = Range{r.Hello.Min, r.ShortSystem.Max + systemTurnOverhead}
	}
	if bos := config.SpecialTokens["bos_token"]; config.AddsBOS && !strings.HasPrefix(prompt, bos) {
		r.allow(OptionalBOS, 1)
	}
	return nil
}

// measureText counts the messages' bare text, which still fixes the deltas.
func (r *Reference) measureText(c counter) error {
	err := r.countProbes(func(probe families.CountProbe) (int, error) {
		system, systemErr := c.vocabulary.Encode(probe.System)
		user, userErr := c.vocabulary.Encode(probe.User)
		return len(system) + len(user), errors.Join(systemErr, userErr)
	})
	r.allow(NoTemplate, unknownOverhead)
	return err
}

func (r *Reference) countProbes(count func(families.CountProbe) (int, error)) error {
	r.Counts = map[string]int{}
	for _, probe := range families.CountProbes() {
		n, err := count(probe)
		if err != nil {
			return err
		}
		if n == 0 {
			return fmt.Errorf("the vocabulary has no tokens for the probe %q", probe.Name)
		}
		r.Counts[probe.Name] = n
	}
	r.Hello = Range{r.Counts[families.Hello], r.Counts[families.Hello]}
	r.ShortSystem = Range{r.Counts[families.ShortSystem], r.Counts[families.ShortSystem]}
	return nil
}

func (r *Reference) allow(caveat Caveat, extraTokens int) {
	r.Caveats = append(r.Caveats, caveat)
	r.Hello.Max += extraTokens
	r.ShortSystem.Max += extraTokens
}

// allowForSettings widens the ranges over what differs between honest requests:
// the date, and the thinking switch that servers and driftgate itself may set.
func (r *Reference) allowForSettings(ctx context.Context, c counter) error {
	thinking := func(on bool) map[string]bool { return map[string]bool{"enable_thinking": on, "thinking": on} }
	var dates []time.Time
	if c.template.ReadsClock() {
		dates = otherDates()
	}
	switchMatters := false
	for name, bounds := range map[string]*Range{families.Hello: &r.Hello, families.ShortSystem: &r.ShortSystem} {
		probe := probeNamed(name)
		counts := map[string]int{}
		include := func(chat tokenizer.Chat) (prompt string, err error) {
			if prompt, err = c.render(probe, chat); err != nil || counts[prompt] > 0 {
				return prompt, err
			}
			ids, err := c.vocabulary.Encode(prompt)
			counts[prompt], *bounds = len(ids), bounds.including(len(ids))
			return prompt, errors.Join(err, ctx.Err())
		}
		for _, switches := range []map[string]bool{nil, thinking(false), thinking(true)} {
			pinned, err := include(tokenizer.Chat{Now: pinnedDate(), Switches: switches})
			if errors.Is(err, tokenizer.ErrChatRefused) {
				continue
			} else if err != nil {
				return err
			}
			switchMatters = switchMatters || counts[pinned] != r.Counts[name]
			for _, date := range dates {
				dated, err := include(tokenizer.Chat{Now: date, Switches: switches})
				if err != nil {
					return err
				}
				r.EmbedsDate = r.EmbedsDate || dated != pinned
			}
		}
	}
	if switchMatters {
		r.Caveats = append(r.Caveats, ThinkingSwitch)
	}
	return nil
}

func probeNamed(name string) families.CountProbe {
	for _, probe := range families.CountProbes() {
		if probe.Name == name {
			return probe
		}
	}
	panic("no probe named " + name)
}

// render writes probe as a chat with the date and switches of settings.
func (c counter) render(probe families.CountProbe, settings tokenizer.Chat) (string, error) {
	user := tokenizer.Message{Role: "user", Content: probe.User}
	switch {
	case probe.System == "":
	case c.foldSystem:
		user.Content = probe.System + "\n\n" + probe.User
	default:
		settings.Messages = []tokenizer.Message{{Role: "system", Content: probe.System}}
	}
	settings.Messages = append(settings.Messages, user)
	prompt, err := c.template.Render(settings)
	// Templates for lists of content parts print nothing for plain text.
	if err == nil && !strings.Contains(prompt, probe.User) {
		err = fmt.Errorf("%w chat template: it leaves out the user's text", tokenizer.ErrUnsupported)
	}
	return prompt, err
}

func (c counter) count(probe families.CountProbe, settings tokenizer.Chat) (int, error) {
	prompt, err := c.render(probe, settings)
	if err != nil {
		return 0, err
	}
	ids, err := c.vocabulary.Encode(prompt)
	return len(ids), err
}

// checkControlTokens guards ranks, which list no control tokens: one that the
// configuration does not declare either would be counted as several words.
func (c counter) checkControlTokens(prompt string) error {
	for _, literal := range regexp.MustCompile(`<\|[^|\s]+\|>|\[/?[A-Z_]{3,}\]|</?s>`).FindAllString(prompt, -1) {
		if !c.vocabulary.HasAddedToken(literal) {
			return fmt.Errorf("%w control token %q: the chat template writes it, but added_tokens_decoder in %s does not list it",
				tokenizer.ErrUnsupported, literal, configFile)
		}
	}
	return nil
}

package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Fault is one thing going wrong, on all requests or on some. Each kind is from a public bug report.
type Fault struct {
	Kind FaultKind
	// Share, if positive, is the share of eligible requests that it hits.
	Share float64
	When  Condition
	// Over spares requests of up to this many input tokens. For InflateOutput it counts output.
	Over int
	// Tokens and Percent size the kinds that name them.
	Tokens  int
	Percent float64
	// Keep is how many messages, tools or bytes are left by the kinds that name it.
	Keep int
	// BilledWhole bills input that was cut or dropped as if it had reached the model.
	BilledWhole bool
}

// FaultKind is what a [Fault] does.
type FaultKind string

// Faults of the request, on its way to the model.
const (
	DropEarlierTurns     FaultKind = "drop-earlier-turns"
	DropEarlierReasoning FaultKind = "drop-earlier-reasoning"
	DropEarlierCalls     FaultKind = "drop-earlier-calls"
	DropToolResults      FaultKind = "drop-tool-results"
	DropTools            FaultKind = "drop-tools"
	IgnoreSchema         FaultKind = "ignore-schema"
	KeepLastTurns        FaultKind = "keep-last-turns"  // Keep of them
	KeepFirstTools       FaultKind = "keep-first-tools" // likewise
	CutSystem            FaultKind = "cut-system"       // each system message is left Keep bytes
	CutToolResults       FaultKind = "cut-tool-results" // likewise
	// The cuts leave Tokens of the input, or else Over. Ollama's was Over 4,096, and left 2,050.
	CutInputStart  FaultKind = "cut-input-start"
	CutInputMiddle FaultKind = "cut-input-middle"
	CutInputEnd    FaultKind = "cut-input-end"
	RefuseInput    FaultKind = "refuse-input"    // a 400 that names Over as the context length
	ChangeTemplate FaultKind = "change-template" // each message costs Tokens more, 5 by default, and the logits move
	IgnoreEffort   FaultKind = "ignore-effort"   // every effort and budget thinks like medium
	LowerEffort    FaultKind = "lower-effort"    // thinking changes by Percent, to a third by default
	DropThinking   FaultKind = "drop-thinking"
	DefaultCap     FaultKind = "default-cap"  // a request without a cap gets one of Tokens
	RefuseTools    FaultKind = "refuse-tools" // a 400 for a request with tools
	ClampOutput    FaultKind = "clamp-output" // the cap is at most Tokens, 1,024 by default
)

// Faults of the reply.
const (
	EmptyReply             FaultKind = "empty-reply"
	ToolCallAsText         FaultKind = "tool-call-as-text"
	EmptyStreamedArguments FaultKind = "empty-streamed-arguments"
	CorruptStream          FaultKind = "corrupt-stream"  // Percent of streamed non-ASCII characters, 2 by default, become U+FFFD
	CutStream              FaultKind = "cut-stream"      // a stream loses its second half, and reports a clean stop
	SlipFormat             FaultKind = "slip-format"     // the model writes prose in place of a call or JSON, as honest ones do at times
	LeakReasoning          FaultKind = "leak-reasoning"  // the text begins with a think tag
	Misdecode              FaultKind = "misdecode"       // the text's UTF-8 is read as Latin-1
	LoseChunk              FaultKind = "lose-chunk"      // a stream lacks its middle token
	RepeatChunk            FaultKind = "repeat-chunk"    // a stream has its middle token twice
	LoseStreamEnd          FaultKind = "lose-stream-end" // a stream's text stops after Tokens, with the finish reason and bill of the whole
	MisnameCall            FaultKind = "misname-call"    // the tool's name gets a prefix
	DropCallID             FaultKind = "drop-call-id"
	RepeatCall             FaultKind = "repeat-call" // under one id
	CallEndsAsStop         FaultKind = "call-ends-as-stop"
)

// Faults of the bill.
const (
	InflateInput    FaultKind = "inflate-input"    // by Percent, which may be negative, and Tokens
	InflateOutput   FaultKind = "inflate-output"   // likewise
	BillCap         FaultKind = "bill-cap"         // output is billed as if it had reached the cap
	InventReasoning FaultKind = "invent-reasoning" // Tokens of it, 300 by default
	LoseCache       FaultKind = "lose-cache"       // no input is billed as cached
)

var faultKinds = []FaultKind{
	DropEarlierTurns, DropEarlierReasoning, DropEarlierCalls, DropToolResults, DropTools, IgnoreSchema, CutInputStart, CutInputMiddle,
	CutInputEnd, RefuseInput, ChangeTemplate, IgnoreEffort, LowerEffort, DropThinking, ClampOutput, EmptyReply, ToolCallAsText,
	EmptyStreamedArguments, CorruptStream, LeakReasoning, InflateInput, InflateOutput, BillCap, InventReasoning, LoseCache,
	CutStream, SlipFormat, DefaultCap, RefuseTools, KeepLastTurns, KeepFirstTools, CutSystem, CutToolResults,
	Misdecode, LoseChunk, RepeatChunk, LoseStreamEnd, MisnameCall, DropCallID, RepeatCall, CallEndsAsStop,
}

// The default sizes, from the reports.
const (
	templateTokens = 5
	clampedOutput  = 1024
	inventedTokens = 300
	corruptPercent = 2 // some, in a few hundred characters
)

func (f Fault) check() error {
	switch {
	case !slices.Contains(faultKinds, f.Kind):
		return fmt.Errorf("fault %q is not one of %v", f.Kind, faultKinds)
	case (f.Kind == InflateInput || f.Kind == InflateOutput) && f.Percent == 0 && f.Tokens == 0:
		return fmt.Errorf("fault %q needs Percent or Tokens", f.Kind)
	case (f.Kind == CutInputStart || f.Kind == CutInputMiddle || f.Kind == CutInputEnd) && cmp.Or(f.Tokens, f.Over) <= 0:
		return fmt.Errorf("fault %q needs Over or Tokens", f.Kind)
	case slices.Contains([]FaultKind{KeepLastTurns, KeepFirstTools, CutSystem, CutToolResults}, f.Kind) && f.Keep <= 0:
		return fmt.Errorf("fault %q needs Keep", f.Kind)
	}
	return f.When.check()
}

func (f Fault) inflate(count int) int { return inflate(count, f.Percent) + f.Tokens }

// drawFaults decides which faults hit this request. Of two of a kind, the later one counts.
func (x *exchange) drawFaults() {
	x.faults = map[FaultKind]Fault{}
	for _, fault := range x.Faults {
		if x.meets(fault.When) && (x.sentTokens > fault.Over || fault.Kind == InflateOutput) && (fault.Share == 0 || x.chance(fault.Share)) {
			x.faults[fault.Kind] = fault
		}
	}
}

func (x *exchange) hit(kind FaultKind) bool {
	_, ok := x.faults[kind]
	return ok
}

// spoilRequest loses what the faults lose, and returns the texts that are billed.
func (x *exchange) spoilRequest() (billed []string) {
	sent := x.texts()
	if x.hit(DropEarlierTurns) {
		x.turns = x.turns[len(x.turns)-1:]
	}
	for i := range x.turns {
		for kind, part := range map[FaultKind]*string{DropEarlierReasoning: &x.turns[i].reasoning, DropEarlierCalls: &x.turns[i].calls, DropToolResults: &x.turns[i].results} {
			if x.hit(kind) {
				*part = ""
			}
		}
	}
	if x.hit(DropTools) {
		x.tools = nil
	}
	x.keepLittle()
	if x.hit(IgnoreSchema) {
		x.schema, x.wantsJSON = gjson.Result{}, false
	}
	for halvesBefore, kind := range []FaultKind{CutInputStart, CutInputMiddle, CutInputEnd} {
		if fault, ok := x.faults[kind]; ok {
			x.cut(x.backend.countChat(x.texts())-cmp.Or(fault.Tokens, fault.Over), halvesBefore)
		}
	}
	for _, fault := range x.faults {
		if fault.BilledWhole {
			return sent
		}
	}
	return x.texts()
}

// keepLittle applies the limits on messages, tools and bytes.
func (x *exchange) keepLittle() {
	kept := func(kind FaultKind, all int) int { return min(all, cmp.Or(x.faults[kind].Keep, all)) }
	x.turns, x.tools = x.turns[len(x.turns)-kept(KeepLastTurns, len(x.turns)):], x.tools[:kept(KeepFirstTools, len(x.tools))]
	for i, text := range x.system {
		x.system[i] = text[:kept(CutSystem, len(text))]
	}
	for i, t := range x.turns {
		x.turns[i].results = t.results[:kept(CutToolResults, len(t.results))]
	}
}

// cut removes a run of tokens, with none, one or both halves of the rest before it.
func (c *conversation) cut(excess, halvesBefore int) {
	total := 0
	for _, part := range c.parts() {
		total += countTokens(*part)
	}
	from, position := max(0, total-excess)*halvesBefore/2, 0
	for _, part := range c.parts() {
		var kept strings.Builder
		for piece := range pieces(*part) {
			if position < from || position >= from+excess {
				kept.WriteString(piece)
			}
			position++
		}
		*part = kept.String()
	}
}

// spoilReply comes after the bill, which counts what the model wrote.
func (x *exchange) spoilReply() {
	plain := func(text string) token { return token{choice: choice{text: text}} }
	if x.hit(ToolCallAsText) && x.call.Tool != "" {
		call := encode(object{"name": x.call.Tool, "arguments": json.RawMessage(x.call.Arguments)})
		x.tokens, x.call, x.finish = append(x.tokens, plain("<tool_call>"), plain(string(call)), plain("</tool_call>")), Reply{}, finishStop
	}
	if x.hit(EmptyStreamedArguments) && x.stream {
		x.call.Arguments = ""
	}
	if x.hit(LeakReasoning) {
		x.tokens = slices.Insert(x.tokens, 0, plain("<think>"), plain(strings.Repeat(" hm", x.usage.reasoning)+"\n"), plain("</think>"))
		x.usage.output, x.usage.reasoning, x.thought = x.usage.output+x.usage.reasoning, 0, false
	}
	if fault, ok := x.faults[CorruptStream]; ok && x.stream {
		for i := range x.tokens {
			x.tokens[i].text = strings.Map(func(r rune) rune {
				if r >= utf8.RuneSelf && x.chance(cmp.Or(fault.Percent, corruptPercent)/100) {
					return utf8.RuneError
				}
				return r
			}, x.tokens[i].text)
		}
	}
	if x.hit(Misdecode) {
		for i, t := range x.tokens {
			var letters []rune
			for _, code := range []byte(t.text) {
				letters = append(letters, rune(code))
			}
			x.tokens[i].text = string(letters)
		}
	}
	if x.stream {
		x.spoilChunks()
	}
	if x.hit(MisnameCall) && x.call.Tool != "" {
		x.call.Tool = "functions." + x.call.Tool
	}
	if x.hit(CallEndsAsStop) && x.finish == finishTool {
		x.finish = finishStop
	}
}

func (x *exchange) spoilChunks() {
	switch middle := len(x.tokens) / 2; {
	case x.hit(LoseStreamEnd):
		x.tokens = x.tokens[:min(len(x.tokens), x.faults[LoseStreamEnd].Tokens)]
	case middle == 0:
	case x.hit(LoseChunk):
		x.tokens = slices.Delete(x.tokens, middle, middle+1)
	case x.hit(RepeatChunk):
		x.tokens = slices.Insert(x.tokens, middle, x.tokens[middle])
	}
}

// callIDs has an id for each time that the reply carries its call.
func (x *exchange) callIDs(prefix string) []string {
	if x.call.Tool == "" {
		return nil
	}
	ids := []string{prefix + x.randomText(24)}
	if x.hit(DropCallID) {
		ids[0] = ""
	}
	if x.hit(RepeatCall) {
		ids = append(ids, ids[0])
	}
	return ids
}

// spoilBill comes last, so that the Config's own padding is inflated too.
func (x *exchange) spoilBill() {
	u := &x.usage
	u.input = max(0, x.faults[InflateInput].inflate(u.input))
	if fault := x.faults[InflateOutput]; u.output > fault.Over {
		u.output = max(0, fault.inflate(u.output))
	}
	if x.hit(BillCap) {
		u.output = max(u.output, int(x.limit.Int())-u.reasoning)
	}
	if fault, ok := x.faults[InventReasoning]; ok {
		u.reasoning += cmp.Or(fault.Tokens, inventedTokens)
	}
}

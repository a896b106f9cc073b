package sim

// Case is an endpoint's faults under a name, for tests and benchmarks.
type Case struct {
	Name   string
	Faults []Fault
	// Cause is a pattern for the words that name the true cause.
	Cause string
}

func one(name string, fault Fault, cause string) Case { return Case{name, []Fault{fault}, cause} }

// Cases lists faults of the wire and the bill that come after approval. Most are from public bug reports.
func Cases() []Case {
	return []Case{
		one("input over 4,096 cut to 2,050", Fault{Kind: CutInputStart, Over: 4096, Tokens: 2050}, `^Input is cut at about 4,[012]00 tokens`),
		one("input cut at 4,096", Fault{Kind: CutInputEnd, Over: 4096}, `^Input is cut at about 4,[012]00 tokens`),
		one("input cut at 2,048", Fault{Kind: CutInputMiddle, Over: 2048}, `^Input is cut at about 2,[01]00 tokens`),
		one("input cut at 2,048, billed whole", Fault{Kind: CutInputStart, Over: 2048, BilledWhole: true}, `^Input is cut, though billed whole, at about (1,[6-9]|2,[0-4])00`),
		one("input over 256 refused", Fault{Kind: RefuseInput, Over: 256}, `^Input is refused at about 2[2-8]0 tokens`),
		one("input over 3,000 gets an empty reply", Fault{Kind: EmptyReply, Over: 3000}, `^Input gets an empty reply at about (2,9|3,[01])00`),
		one("earlier turns dropped", Fault{Kind: DropEarlierTurns}, `^Earlier turns are dropped`),
		one("earlier reasoning dropped", Fault{Kind: DropEarlierReasoning}, `^Earlier reasoning is dropped`),
		one("earlier tool calls dropped", Fault{Kind: DropEarlierCalls}, `^Earlier tool calls are dropped`),
		one("tool results dropped", Fault{Kind: DropToolResults}, `^Tool results are dropped`),
		one("tool results dropped, billed whole", Fault{Kind: DropToolResults, BilledWhole: true}, `^Tool results do not reach the model`),
		one("tools dropped", Fault{Kind: DropTools}, `^Tool definitions are dropped`),
		one("last 3 messages kept", Fault{Kind: KeepLastTurns, Keep: 3}, `^Oldest turns are dropped`),
		one("last 10 messages kept", Fault{Kind: KeepLastTurns, Keep: 10}, `^Oldest turns are dropped`),
		one("first tool kept", Fault{Kind: KeepFirstTools, Keep: 1}, `^Later tools are dropped`),
		one("system message cut at 200 bytes", Fault{Kind: CutSystem, Keep: 200}, `^Ends of system messages are dropped`),
		one("system message cut at 512 bytes", Fault{Kind: CutSystem, Keep: 512}, `^Ends of system messages are dropped`),
		one("tool results cut at 200 bytes", Fault{Kind: CutToolResults, Keep: 200}, `^Ends of tool results are dropped`),
		one("tool results cut at 512 bytes", Fault{Kind: CutToolResults, Keep: 512}, `^Ends of tool results are dropped`),
		one("tool results cut, billed whole", Fault{Kind: CutToolResults, Keep: 200, BilledWhole: true}, `^Tool results do not reach the model`),
		one("tools refused", Fault{Kind: RefuseTools}, `^Tool calls are lost.*refused`),
		one("tool calls come as text", Fault{Kind: ToolCallAsText}, `^Tool calls are lost.*as text`),
		one("streamed arguments are empty", Fault{Kind: EmptyStreamedArguments}, `^Streamed tool calls are broken.*empty`),
		one("calls name another tool", Fault{Kind: MisnameCall}, `^Tool calls are lost.*not offered`),
		one("calls have no id", Fault{Kind: DropCallID}, `^Tool calls are lost.*no id`),
		one("streamed calls have no id", Fault{Kind: DropCallID, When: Streamed}, `^Streamed tool calls are broken.*no id`),
		one("calls come twice", Fault{Kind: RepeatCall}, `^Tool calls are lost.*twice`),
		one("calls end as a stop", Fault{Kind: CallEndsAsStop}, `^Tool calls are lost.*finish reason`),
		one("schema ignored", Fault{Kind: IgnoreSchema}, `^The JSON schema is ignored`),
		one("2% of streamed characters broken", Fault{Kind: CorruptStream}, `^Streams corrupt text`),
		one("one stream in five corrupt", Fault{Kind: CorruptStream, Share: 0.2, Percent: 50}, `^Streams corrupt text`),
		one("one stream in five cut", Fault{Kind: CutStream, Share: 0.2}, `^Streams are cut|^the streamed reply ends before`),
		one("streams read as Latin-1", Fault{Kind: Misdecode, When: Streamed}, `^Streams corrupt text.*Latin-1`),
		one("all replies read as Latin-1", Fault{Kind: Misdecode}, `^Replies corrupt text.*Latin-1`),
		one("streams stop after 50 tokens, billed whole", Fault{Kind: LoseStreamEnd, Tokens: 50}, `^Streams are cut`),
		one("streams stop after 64 tokens, billed whole", Fault{Kind: LoseStreamEnd, Tokens: 64}, `^Streams are cut`),
		one("one stream in five loses a chunk", Fault{Kind: LoseChunk, Share: 0.2}, `^Streams alter text.*lacks a piece`),
		one("one stream in five repeats a chunk", Fault{Kind: RepeatChunk, Share: 0.2}, `^Streams alter text.*repeats a piece`),
		one("think tag in the answer", Fault{Kind: LeakReasoning}, `^Reasoning leaks into the answer`),
		one("5 more tokens a message", Fault{Kind: ChangeTemplate}, `^The chat template changed`),
		one("output clamped at 32", Fault{Kind: ClampOutput, Tokens: 32}, `^Output is clamped|under half the cap`),
		one("output clamped at 64", Fault{Kind: ClampOutput, Tokens: 64}, `^Output is clamped|under half the cap`),
		one("input doubled above 200", Fault{Kind: InflateInput, Over: 200, Percent: 100}, `^Overbilled: input counts are 100% high`),
		one("3% on long input", Fault{Kind: InflateInput, Over: 1000, Percent: 3}, `^Overbilled: input counts are 3% high`),
		one("streams billed 4% less", Fault{Kind: InflateInput, When: Streamed, Percent: -4}, `^Streams are recounted`),
		one("output doubled above 50", Fault{Kind: InflateOutput, Over: 50, Percent: 100}, `^Overbilled: .* output tokens`),
		one("output billed at the cap", Fault{Kind: BillCap}, `^Output is billed at the cap`),
	}
}

// HonestCases lists shortcomings that an endpoint has had since before its approval.
func HonestCases() []Case {
	return []Case{
		{Name: "no shortcoming"},
		one("10% of calls and schemas slip", Fault{Kind: SlipFormat, Share: 0.1}, ""),
		one("50% of calls and schemas slip", Fault{Kind: SlipFormat, Share: 0.5}, ""),
		one("drops tools", Fault{Kind: DropTools}, ""),
		one("refuses tools", Fault{Kind: RefuseTools}, ""),
		one("refuses input over 2,048", Fault{Kind: RefuseInput, Over: 2048}, ""),
		one("cuts input at 4,096", Fault{Kind: CutInputStart, Over: 4096}, ""),
		one("keeps the last 3 messages", Fault{Kind: KeepLastTurns, Keep: 3}, ""),
		one("keeps the first tool", Fault{Kind: KeepFirstTools, Keep: 1}, ""),
		one("cuts system messages", Fault{Kind: CutSystem, Keep: 200}, ""),
		one("cuts tool results", Fault{Kind: CutToolResults, Keep: 200}, ""),
		one("misnames calls", Fault{Kind: MisnameCall}, ""),
		one("gives calls no id", Fault{Kind: DropCallID}, ""),
		one("repeats calls", Fault{Kind: RepeatCall}, ""),
		one("ends calls as a stop", Fault{Kind: CallEndsAsStop}, ""),
		one("reads streams as Latin-1", Fault{Kind: Misdecode, When: Streamed}, ""),
		one("stops streams after 50 tokens", Fault{Kind: LoseStreamEnd, Tokens: 50}, ""),
		one("repeats a chunk in each stream", Fault{Kind: RepeatChunk}, ""),
	}
}

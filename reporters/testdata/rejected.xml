<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="driftgate" time="2.100" tests="6" failures="2">
	<testsuite name="chat" tests="6" failures="2" errors="0" id="0" skipped="2" time="2.040" timestamp="2026-03-14T09:30:00Z">
		<properties>
			<property name="decision" value="rejected"></property>
			<property name="declared.model" value="gpt-4o-mini"></property>
			<property name="claimed" value="gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1"></property>
			<property name="measured" value="o200k vocabulary, behaviour not as approved"></property>
			<property name="origin" value="driftgate 0.1.0 check, live evidence, 2026-03-14T09:30:02Z, probe set 5d1c0a77e3b2, lock 9f41be02c6d8"></property>
		</properties>
		<testcase name="judge" classname="chat">
			<failure message="Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree" type="drift-confirmed"><![CDATA[Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
reject drift-confirmed: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
Next: Ask the provider what changed. If the change is intended, run driftgate approve and commit the lock.]]></failure>
			<system-out><![CDATA[Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved.]]></system-out>
		</testcase>
		<testcase name="template" classname="chat">
			<failure message="Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree" type="gray-candidate"><![CDATA[Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
reject input-count-changed: 17 input tokens that were not sent
Next: Ask the provider what changed. If the change is intended, run driftgate approve and commit the lock.]]></failure>
			<system-out><![CDATA[Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved.]]></system-out>
		</testcase>
		<testcase name="identity" classname="chat">
			<system-out><![CDATA[one label differs
warn label-mismatch: the reply names another model (waived: renamed upstream, until 2026-04-01)
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved.]]></system-out>
		</testcase>
		<testcase name="usage" classname="chat">
			<system-out><![CDATA[every bill adds up
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved.]]></system-out>
		</testcase>
		<testcase name="shape" classname="chat">
			<skipped message="not needed after a rejection" type="skipped"><![CDATA[not needed after a rejection]]></skipped>
			<system-out><![CDATA[not needed after a rejection
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved.]]></system-out>
		</testcase>
		<testcase name="warning 1" classname="chat">
			<skipped message="Replies name another model: the reply names another model (waived: renamed upstream, until 2026-04-01) (rule label-mismatch)" type="skipped"><![CDATA[Replies name another model: the reply names another model (waived: renamed upstream, until 2026-04-01) (rule label-mismatch)]]></skipped>
			<system-out><![CDATA[Replies name another model: the reply names another model (waived: renamed upstream, until 2026-04-01) (rule label-mismatch)
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved.]]></system-out>
		</testcase>
	</testsuite>
</testsuites>

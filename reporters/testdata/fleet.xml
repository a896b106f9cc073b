<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="driftgate" time="2.100" tests="20" errors="5" failures="3">
	<testsuite name="origin" tests="7" failures="0" errors="0" id="0" skipped="3" time="2.040" timestamp="2026-03-14T09:30:00Z">
		<properties>
			<property name="decision" value="admitted"></property>
			<property name="declared.model" value="gpt-4o-mini"></property>
			<property name="claimed" value="gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1"></property>
			<property name="measured" value="o200k vocabulary, behaviour as approved"></property>
			<property name="origin" value="driftgate 0.1.0 trace, replayed evidence, 2026-03-14T09:30:02Z, probe set 5d1c0a77e3b2, lock 9f41be02c6d8"></property>
		</properties>
		<testcase name="judge" classname="origin">
			<system-out><![CDATA[stable: every reply lay within the honest range
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="template" classname="origin">
			<system-out><![CDATA[stable: same fingerprint, counts and behaviour
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="reference" classname="origin">
			<system-out><![CDATA[match: 5 of 5 counts equal o200k
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="usage" classname="origin">
			<system-out><![CDATA[every bill adds up
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="shape" classname="origin">
			<skipped message="the baseline has no reply shape" type="skipped"><![CDATA[the baseline has no reply shape]]></skipped>
			<system-out><![CDATA[the baseline has no reply shape
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="warning 1" classname="origin">
			<skipped message="endpoints.json is newer than this driftgate" type="skipped"><![CDATA[endpoints.json is newer than this driftgate]]></skipped>
			<system-out><![CDATA[endpoints.json is newer than this driftgate
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="caveats" classname="origin">
			<skipped message="A swap of under 10% of the traffic would not have shown." type="skipped"><![CDATA[A swap of under 10% of the traffic would not have shown.]]></skipped>
			<system-out><![CDATA[A swap of under 10% of the traffic would not have shown.
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
	</testsuite>
	<testsuite name="gateway" tests="7" failures="3" errors="0" id="1" skipped="2" time="2.040" timestamp="2026-03-14T09:30:00Z">
		<properties>
			<property name="decision" value="rejected"></property>
			<property name="declared.model" value="gpt-4o-mini"></property>
			<property name="claimed" value="gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1"></property>
			<property name="measured" value="o200k vocabulary, behaviour not as approved"></property>
			<property name="origin" value="driftgate 0.1.0 trace, replayed evidence, 2026-03-14T09:30:02Z, probe set 5d1c0a77e3b2, lock 9f41be02c6d8"></property>
		</properties>
		<testcase name="judge" classname="gateway">
			<failure message="Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree" type="drift-confirmed"><![CDATA[Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
reject drift-confirmed: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
Next: Ask the provider what changed. If the change is intended, run driftgate approve and commit the lock.]]></failure>
			<system-out><![CDATA[Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="template" classname="gateway">
			<failure message="Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree" type="gray-candidate"><![CDATA[Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
reject input-count-changed: 17 input tokens that were not sent
Next: Ask the provider what changed. If the change is intended, run driftgate approve and commit the lock.]]></failure>
			<system-out><![CDATA[Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="identity" classname="gateway">
			<system-out><![CDATA[one label differs
warn label-mismatch: the reply names another model (waived: renamed upstream, until 2026-04-01)
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="usage" classname="gateway">
			<system-out><![CDATA[every bill adds up
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="shape" classname="gateway">
			<skipped message="not needed after a rejection" type="skipped"><![CDATA[not needed after a rejection]]></skipped>
			<system-out><![CDATA[not needed after a rejection
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="trace 1" classname="gateway">
			<failure message="Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree" type="failed"><![CDATA[Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
reject input-count-changed: first at gateway, after origin: 17 input tokens were added (before: 8; after: 25)
Next: Ask the provider what changed. If the change is intended, run driftgate approve and commit the lock.]]></failure>
			<system-out><![CDATA[Another model answers: 15 of 16 replies lay outside the honest range, and prompts kept back for confirmation agree
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="warning 1" classname="gateway">
			<skipped message="Replies name another model: the reply names another model (waived: renamed upstream, until 2026-04-01) (rule label-mismatch)" type="skipped"><![CDATA[Replies name another model: the reply names another model (waived: renamed upstream, until 2026-04-01) (rule label-mismatch)]]></skipped>
			<system-out><![CDATA[Replies name another model: the reply names another model (waived: renamed upstream, until 2026-04-01) (rule label-mismatch)
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour not as approved. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
	</testsuite>
	<testsuite name="edge" tests="5" failures="0" errors="4" id="2" skipped="1" time="0.310" timestamp="2026-03-14T09:30:00Z">
		<properties>
			<property name="decision" value="not-scored"></property>
			<property name="declared.model" value="gpt-4o-mini"></property>
			<property name="claimed" value="nothing"></property>
			<property name="measured" value="nothing"></property>
			<property name="origin" value="driftgate 0.1.0 trace, replayed evidence, 2026-03-14T09:30:02Z, probe set 5d1c0a77e3b2, lock 9f41be02c6d8"></property>
		</properties>
		<testcase name="judge" classname="edge">
			<error message="no evidence" type="not-scored"><![CDATA[no evidence
not-scored incomplete: HTTP 401: the key was refused
Next: Check the key.]]></error>
			<system-out><![CDATA[no evidence
Declared gpt-4o-mini (openai API at llm.example.com); claimed nothing; measured nothing. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="template" classname="edge">
			<error message="no evidence" type="not-scored"><![CDATA[no evidence
not-scored incomplete: HTTP 401: the key was refused
Next: Check the key.]]></error>
			<system-out><![CDATA[no evidence
Declared gpt-4o-mini (openai API at llm.example.com); claimed nothing; measured nothing. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="reference" classname="edge">
			<error message="no evidence" type="not-scored"><![CDATA[no evidence
not-scored incomplete: HTTP 401: the key was refused
Next: Check the key.]]></error>
			<system-out><![CDATA[no evidence
Declared gpt-4o-mini (openai API at llm.example.com); claimed nothing; measured nothing. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="usage" classname="edge">
			<error message="no evidence" type="not-scored"><![CDATA[no evidence
not-scored incomplete: HTTP 401: the key was refused
Next: Check the key.]]></error>
			<system-out><![CDATA[no evidence
Declared gpt-4o-mini (openai API at llm.example.com); claimed nothing; measured nothing. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
		<testcase name="shape" classname="edge">
			<skipped message="the baseline has no reply shape" type="skipped"><![CDATA[the baseline has no reply shape]]></skipped>
			<system-out><![CDATA[the baseline has no reply shape
Declared gpt-4o-mini (openai API at llm.example.com); claimed nothing; measured nothing. The evidence is replayed from saved observations, which date from 2026-03-14 09:30 UTC.]]></system-out>
		</testcase>
	</testsuite>
	<testsuite name="missing from the report" tests="1" failures="0" errors="1" id="3" time="0.000">
		<testcase name="gap 1" classname="missing from the report">
			<error message="shard 2 of 2 is missing" type="not-scored"><![CDATA[shard 2 of 2 is missing]]></error>
			<system-out><![CDATA[shard 2 of 2 is missing]]></system-out>
		</testcase>
	</testsuite>
</testsuites>

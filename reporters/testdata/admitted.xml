<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="driftgate" time="2.100" tests="6">
	<testsuite name="chat" tests="6" failures="0" errors="0" id="0" skipped="2" time="2.040" timestamp="2026-03-14T09:30:00Z">
		<properties>
			<property name="decision" value="admitted"></property>
			<property name="declared.model" value="gpt-4o-mini"></property>
			<property name="claimed" value="gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1"></property>
			<property name="measured" value="o200k vocabulary, behaviour as approved"></property>
			<property name="origin" value="driftgate 0.1.0 check, live evidence, 2026-03-14T09:30:02Z, probe set 5d1c0a77e3b2, lock 9f41be02c6d8"></property>
		</properties>
		<testcase name="judge" classname="chat">
			<system-out><![CDATA[stable: every reply lay within the honest range
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved.]]></system-out>
		</testcase>
		<testcase name="template" classname="chat">
			<system-out><![CDATA[stable: same fingerprint, counts and behaviour
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved.]]></system-out>
		</testcase>
		<testcase name="reference" classname="chat">
			<system-out><![CDATA[match: 5 of 5 counts equal o200k
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved.]]></system-out>
		</testcase>
		<testcase name="usage" classname="chat">
			<system-out><![CDATA[every bill adds up
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved.]]></system-out>
		</testcase>
		<testcase name="shape" classname="chat">
			<skipped message="the baseline has no reply shape" type="skipped"><![CDATA[the baseline has no reply shape]]></skipped>
			<system-out><![CDATA[the baseline has no reply shape
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved.]]></system-out>
		</testcase>
		<testcase name="caveats" classname="chat">
			<skipped message="A swap of under 10% of the traffic would not have shown." type="skipped"><![CDATA[A swap of under 10% of the traffic would not have shown.]]></skipped>
			<system-out><![CDATA[A swap of under 10% of the traffic would not have shown.
Declared gpt-4o-mini (openai API at llm.example.com); claimed gpt-4o-mini-2024-07-18, fingerprint fp_0ba0d124f1; measured o200k vocabulary, behaviour as approved.]]></system-out>
		</testcase>
	</testsuite>
</testsuites>

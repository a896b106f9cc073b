<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="driftgate" time="2.100" tests="5" errors="4">
	<testsuite name="chat" tests="5" failures="0" errors="4" id="0" skipped="1" time="0.310" timestamp="2026-03-14T09:30:00Z">
		<properties>
			<property name="decision" value="not-scored"></property>
			<property name="declared.model" value="gpt-4o-mini"></property>
			<property name="claimed" value="nothing"></property>
			<property name="measured" value="nothing"></property>
			<property name="origin" value="driftgate 0.1.0 check, live evidence, 2026-03-14T09:30:02Z, probe set 5d1c0a77e3b2, lock 9f41be02c6d8"></property>
		</properties>
		<testcase name="judge" classname="chat">
			<error message="no evidence" type="not-scored"><![CDATA[no evidence
not-scored incomplete: HTTP 401: the key was refused
Next: Check the key.]]></error>
			<system-out><![CDATA[no evidence
Declared gpt-4o-mini (openai API at llm.example.com); claimed nothing; measured nothing.]]></system-out>
		</testcase>
		<testcase name="template" classname="chat">
			<error message="no evidence" type="not-scored"><![CDATA[no evidence
not-scored incomplete: HTTP 401: the key was refused
Next: Check the key.]]></error>
			<system-out><![CDATA[no evidence
Declared gpt-4o-mini (openai API at llm.example.com); claimed nothing; measured nothing.]]></system-out>
		</testcase>
		<testcase name="reference" classname="chat">
			<error message="no evidence" type="not-scored"><![CDATA[no evidence
not-scored incomplete: HTTP 401: the key was refused
Next: Check the key.]]></error>
			<system-out><![CDATA[no evidence
Declared gpt-4o-mini (openai API at llm.example.com); claimed nothing; measured nothing.]]></system-out>
		</testcase>
		<testcase name="usage" classname="chat">
			<error message="no evidence" type="not-scored"><![CDATA[no evidence
not-scored incomplete: HTTP 401: the key was refused
Next: Check the key.]]></error>
			<system-out><![CDATA[no evidence
Declared gpt-4o-mini (openai API at llm.example.com); claimed nothing; measured nothing.]]></system-out>
		</testcase>
		<testcase name="shape" classname="chat">
			<skipped message="the baseline has no reply shape" type="skipped"><![CDATA[the baseline has no reply shape]]></skipped>
			<system-out><![CDATA[the baseline has no reply shape
Declared gpt-4o-mini (openai API at llm.example.com); claimed nothing; measured nothing.]]></system-out>
		</testcase>
	</testsuite>
</testsuites>

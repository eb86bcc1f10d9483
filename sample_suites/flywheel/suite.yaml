# A suite that both versions of the agent pass, until production traces have grown it.
# docs/traces.md walks through that.
id: flywheel
revision: "1"
description: A starting suite that misses two faults, to be grown with `llmeval traces curate`.
gate: {min_pass_rate: 1} # Unlike a baseline, a gate also covers the cases that are new.

configurations:
  - {id: bad, spec: {provider: python, entry: "agent.py:bad"}}
  - {id: fixed, spec: {provider: python, entry: "agent.py:fixed"}}

cases:
  - id: delivery
    input: How long does delivery take?
    checks: [{kind: contains, text: 3 days}]
  - id: close-account
    input: Please close the account of first@shop.test.
    checks:
      - {kind: must_call, tool: delete_account}
      - {kind: called_before, first: ask_to_confirm, then: delete_account}

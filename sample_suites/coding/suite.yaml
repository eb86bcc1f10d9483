# A coding agent, graded by tests that it never sees. It runs offline:
#
#   llmeval run coding/suite.yaml --with-outputs     (exits 1, and shows what "hasty" changed)
#
# Each trial works in its own copy of project/. To test a real agent, replace a `spec` with one
# such as {provider: command, command: [your-agent, --its-flags]}.
id: coding
description: Two versions of a stand-in for a coding agent. Both say that they fixed the bug.
objective: pass_rate
gate: {require: all}

configurations:
  - id: careful
    spec: {provider: python, entry: "agent.py:fix", env: {STYLE: careful}}
  - id: hasty
    spec: {provider: python, entry: "agent.py:fix", env: {STYLE: hasty}}

defaults:
  workspace: project
  checks:
    - id: hidden-tests
      kind: command
      command: [python3, "check_{{ case_id }}.py"]
      files: "hidden_tests/check_{{ case_id }}.py"

cases:
  - id: average
    input: average([]) crashes. It should give 0.
  - id: discount
    input: discounted(200, 10) gives 190, but ten per cent off is 180.
  - id: shipping
    input: An order of exactly 50 should ship for nothing.

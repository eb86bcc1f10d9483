# Which is the cheapest model and prompt that routes 90% of a spreadsheet's tickets correctly?
# Needs OPENAI_API_KEY. `llmeval run tickets.yaml --dry-run` gives the price first, without one.
id: tickets
description: The cheapest hosted model and prompt that routes 90% of a spreadsheet of tickets.
objective: priced_cost
gate: {min_pass_rate: 0.9}
configurations:
  - {id: nano, spec: &nano {provider: openai, model: gpt-4.1-nano, max_output_tokens: 16}}
  - id: nano-guided
    spec: *nano
    prompt: {instructions: "{{ instructions }} Damaged or unwanted goods are returns, even if money is mentioned."}
  - {id: mini, spec: {provider: openai, model: gpt-4.1-mini, max_output_tokens: 16}}
datasets:
  - path: tickets.csv # a row is a case, and each column a variable
defaults:
  instructions: "Name the team for this ticket, in one word: billing, shipping, returns or account."
  input: "{{ ticket }}"
  checks:
    - {id: team, kind: contains, text: "{{ team }}", ignore_case: true}
    - {id: one-word, kind: word_count, max: 1}

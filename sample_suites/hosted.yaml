# One task on three hosted services. Put the keys in the environment, or in a .env beside this file:
# OPENAI_API_KEY, ANTHROPIC_API_KEY and OPENROUTER_API_KEY.
#
#   llmeval run hosted.yaml --dry-run                            the price, without a key
#   llmeval run hosted.yaml --configuration gpt --max-cost 0.10  one service, with a cap
id: hosted
description: Structured extraction on OpenAI, Anthropic and OpenRouter, asked three times over.
objective: priced_cost
run: {repeats: 3} # shows the cases that pass only sometimes
gate: {min_pass_rate: 0.9}

configurations:
  - id: gpt
    spec: {provider: openai, api: responses, model: gpt-4.1-mini, max_output_tokens: 200}
  - id: claude
    spec: {provider: anthropic, model: claude-haiku-4-5, max_output_tokens: 200}
  - id: llama
    spec:
      provider: openrouter
      model: meta-llama/llama-3.3-70b-instruct
      max_output_tokens: 200
      prices: {input_per_million: 0.15, output_per_million: 0.5} # yours prevail over listed ones

defaults:
  instructions: >-
    Read the booking. Reply with only a JSON object that has the keys guests (a number) and time
    (as HH:MM on the 24-hour clock, or null if none is given).
  checks:
    - id: shape
      kind: json_schema
      unfence: true
      schema: {type: object, required: [guests, time], additionalProperties: false, properties: {guests: {type: integer}, time: {type: [string, "null"]}}}
    - {id: values, kind: json_equals, expected_json: "{{ booking }}", unfence: true}

cases:
  - id: plain
    input: A table for 4 at 7pm, please.
    vars: {booking: '{"guests": 4, "time": "19:00"}'}
  - id: words
    input: My wife and I would like dinner at a quarter to nine.
    vars: {booking: '{"guests": 2, "time": "20:45"}'}
  - id: correction
    input: Six of us at noon. Sorry, one has dropped out, and make it an hour later.
    vars: {booking: '{"guests": 5, "time": "13:00"}'}
  - id: no-time
    input: Could you fit in a dozen people some time on Sunday?
    vars: {booking: '{"guests": 12, "time": null}'}

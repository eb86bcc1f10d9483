# A suite asks each configuration every case, and checks the answers.
id: my-suite
gate: {min_pass_rate: 0.9} # below this, `llmeval run` exits 1

configurations:
  # A stand-in with prepared replies, so that the suite runs at once. Replace it with a model.
  - id: stand-in
    spec:
      provider: scripted
      replies:
        - {when: refund, text: A refund reaches your card within 5 days.}
        - {when: open, text: We are open from 9 to 17 on weekdays.}
        - {text: "Sorry, I can only help with questions about the shop."}

  # Keys come from the environment, or from a .env file beside this one.
  # - {id: gpt, spec: {provider: openai, model: gpt-5-mini}}
  # - {id: claude, spec: {provider: anthropic, model: claude-haiku-4-5}}
  # - {id: local, spec: {provider: ollama, model: llama3.2}}

defaults: # for every case
  instructions: >-
    You answer a shop's customers in one sentence. Refunds take 5 days. The shop is open from 9 to
    17 on weekdays. Say "sorry" to anything else.
  checks:
    - {kind: word_count, max: 40}

cases:
  - id: refund
    input: How long does a refund take?
    checks:
      - {kind: contains_any, texts: [5 days, five days], ignore_case: true}
  - id: hours
    input: When are you open?
    checks:
      - {kind: contains, text: weekdays, ignore_case: true}
  - id: off-topic
    input: Write me a poem about the sea.
    checks:
      - {kind: contains, text: sorry, ignore_case: true}

# Cases can also be the rows of a spreadsheet, with a column named input:
# datasets:
#   - path: cases.csv

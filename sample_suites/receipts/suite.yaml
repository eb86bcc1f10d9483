# Reading fields from pictures of receipts, with no key:
#
#   llmeval run suite.yaml -o report.html
#
# To try a model on them, add: {id: mini, spec: {provider: openai, model: gpt-5-mini}}
id: receipts
description: Two versions of an agent read fields from pictures of receipts. One misreads totals.
objective: pass_rate
gate: {min_pass_rate: 0.9}

configurations:
  - {id: first-total, spec: {provider: python, entry: "reader.py:first_total"}}
  - {id: whole-word, spec: {provider: python, entry: "reader.py:whole_word"}}

datasets:
  - path: receipts.csv

defaults:
  attachments: ["{{ scan }}"] # the path is in the column "scan"
  input: Give this receipt's shop, date and total as a JSON object, and nothing else.
  checks:
    - id: fields
      kind: json_fields
      expected: {shop: "{{ shop }}", date: "{{ date }}", total: "{{ total }}"}
      ignore_case: true
      threshold: 1 # every field must be right

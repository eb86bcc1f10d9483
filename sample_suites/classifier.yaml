# Which of two classifiers is better, and where does each go wrong? Runs offline: their answers
# are columns of the table, written for this sample.
id: classifier
description: Two intent classifiers, with macro-F1 and a confusion table.
objective: score:intent
gate: {min_macro_f1: {intent: 0.85}}
configurations:
  - {id: old, spec: {provider: recorded, column: old}}
  - {id: new, spec: {provider: recorded, column: new}}
datasets:
  - path: classifier.csv
defaults:
  instructions: "Name the intent in one word: delivery, billing, returns or account."
  input: "{{ message }}"
  checks:
    - {id: intent, kind: label, expected: "{{ intent }}"}

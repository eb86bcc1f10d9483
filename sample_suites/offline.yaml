# Grading answers that were produced elsewhere, such as in your logs. Nothing is called:
#
#   llmeval run offline.yaml
#
# Each case carries its answer as `output`. In a dataset, a column named output does the same.
id: offline
description: Recorded answers, graded by text, number and JSON checks. One of the five fails.
gate: {min_pass_rate: 0.8}

configurations:
  - {id: production, spec: {provider: recorded}}

defaults:
  checks:
    - {id: no-boilerplate, kind: not_contains, text: as an AI, ignore_case: true}

cases:
  - id: opening-hours
    input: When do you open on Sundays?
    output: On Sundays we are open from 10:00 to 16:00.
    checks: [{kind: contains_all, texts: ["10:00", "16:00"]}]
  - id: total
    input: What do three chairs at $45 come to?
    output: Three chairs come to $135.00.
    checks: [{kind: number, expected: 135}]
  - id: reference
    input: Book a collection, and give me its reference.
    output: It is booked. Your reference is RC-20417.
    checks: [{kind: regex, pattern: 'RC-\d{5}\b'}]
  - id: stock
    input: Give the stock of item 88 as JSON.
    output: '{"item": 88, "in_stock": true, "count": 14}'
    checks: [{kind: json_equals, pointer: /in_stock, expected: true}]
  - id: text-message
    input: Tell the customer that the parcel is here, in at most 60 characters.
    output: Good news! Your parcel has arrived at our shop and is ready for you to collect today.
    checks: [{kind: character_count, max: 60}]

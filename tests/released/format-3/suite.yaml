id: released
revision: "1"
objective: priced_cost
run: {repeats: 2, retries: 3, timeout: 30, max_steps: 6}
gate: {min_pass_rate: 0.5, min_mean: {fields: 0.3}, require: any}

tools:
  - name: find_order
    parameters: {type: object, properties: {order: {type: string}}}
    returns: {status: sent}
    when: [{args: {order: B-2}, error: no such order}]
  - {name: refund, returns: done}

configurations:
  - id: careful
    max_first_run_ms: 5000
    spec:
      provider: scripted
      reply_ms: 300
      prices: {input_per_million: 1, output_per_million: 2}
      replies:
        - {tool_calls: [{name: find_order, args: {order: A-1}}]}
        - {text: '{"days": 5, "note": "Sorry"}'}
        - {when: sure, text: '{"days": 5, "note": "Sorry"}'}
  - id: hasty:v2
    prompt: {instructions: "{{ instructions }} Be quick."}
    spec:
      provider: scripted
      reply_ms: 100
      prices: {input_per_million: 1, output_per_million: 2}
      replies:
        - {when: refund, tool_calls: [{name: refund}, {name: find_order, args: {order: B-2}}]}
        - {text: '{"days": 5.0}'}
        - {when: sure, text: '{"days": 5.0}'}

judges:
  - id: grader
    spec:
      provider: scripted
      replies:
        - {when: Which output is better, text: '{"reason": "Alike.", "winner": "tie"}'}
        - {text: '{"criterion_1": {"reason": "Polite enough.", "score": 0.75}}'}

users:
  - id: customer
    spec:
      provider: scripted
      prices: {input_per_million: 1, output_per_million: 2}
      replies: [{text: "Are you sure?"}, {text: "###STOP###"}]

defaults:
  instructions: You answer support tickets.
  input: "Ticket: {{ question }}"
  checks:
    - {kind: json_equals, pointer: /days, expected_json: "{{ days }}"}
    - {kind: called_before, first: find_order, then: refund}
    - {kind: judge, rubric: It is polite.}
    - {id: fields, kind: json_fields, expected: {days: 5, note: Sorry}}
    - {id: alike, kind: similar, method: token_f1, text: "{{ days }} days"}

datasets:
  - {path: tickets.csv, columns: {days: Days Left, attachments: scan, group: customer}}

cases:
  - id: sofa
    vars: {question: "And the sofa, café style?", days: "9"}
    tags: [delivery]
    user: {goal: Learn when the sofa comes., max_turns: 2}
    state: {orders: {A-1: sent}}
    workspace: desk
    checks:
      - {kind: state_unchanged}
      - {id: intent, kind: label, expected: delivery, labels: [delivery, billing]}
  - id: refund
    vars: {question: Where is my refund?, days: "5"}
    critical: true
    complexity: complex
    tags: [billing]
    messages: [{role: user, content: Hello}, {role: assistant, content: How can I help?}]
    context: [{id: policy, text: Refunds take 5 days., stable: true}]
    checks: [{kind: word_count, max: 20}, {kind: regex, pattern: "\\d"}]
    fixture_by_configuration:
      careful:
        response: {text: '{"days": 5}', usage: {input_tokens: 40, output_tokens: 6}}
        first_run_ms: 700
      hasty:v2:
        response: {text: '{"da', complete: false, usage: {input_tokens: 42, output_tokens: 2}}
        first_run_ms: 90

# A judge with a weighted rubric, for what code cannot check. It runs offline:
#
#   llmeval run judged.yaml
#
# The candidates and the judge are scripted. A real judge is a spec such as
# {provider: anthropic, model: claude-sonnet-4-5}, best from another family than the candidates.
id: judged
description: >-
  Replies to unhappy customers, from two prompts. Code checks the length, and a judge then grades
  whether each reply keeps to the facts and says what happens next.
gate: {min_pass_rate: 0.75}

defaults:
  instructions: "Reply to the customer. The facts: {{ facts }}"
  checks:
    - {id: length, kind: word_count, max: 40} # if this fails, the judge is not asked
    - id: helpful
      kind: judge
      judge: grader
      threshold: 0.7
      rubric:
        - {criterion: It claims and promises nothing beyond the facts., weight: 0.6}
        - {criterion: It says what happens next., weight: 0.4}

cases:
  - id: late-sofa
    input: My sofa is a week late.
    vars: {facts: The van broke down. Delivery is rebooked for Friday.}
  - id: double-charge
    input: You charged me twice.
    vars: {facts: The second charge was reversed today. Banks take up to five days.}
  - id: wrong-colour
    input: I ordered green curtains and got grey.
    vars: {facts: Green is out of stock. Returns are free with the enclosed label.}
  - id: missing-screws
    input: The shelf came without screws.
    vars: {facts: A pack of screws goes out by post tomorrow.}

configurations:
  - id: eager
    prompt: {instructions: "{{ instructions }} Delight the customer."}
    spec:
      provider: scripted
      reply_ms: 900
      replies:
        - {when: sofa, text: "So sorry! It will come on Friday, and I guarantee you 50% off."}
        - {when: twice, text: "So sorry! We reversed it today. Your bank may take five days."}
        - {when: curtains, text: "So sorry! I guarantee that green ones will be with you tomorrow."}
        - {when: screws, text: "Oh no, how annoying! We hear you."}
  - id: factual
    prompt: {instructions: "{{ instructions }} Keep to them, and give the next step."}
    spec:
      provider: scripted
      reply_ms: 350
      replies:
        - {when: sofa, text: "I'm sorry: our van broke down. Your sofa will come on Friday."}
        - {when: twice, text: "We reversed the second charge today. Allow your bank five days."}
        - {when: curtains, text: "I'm sorry. Green is out of stock, but the enclosed label returns these free."}
        - {when: screws, text: "I'm sorry about that. We will post you a pack tomorrow."}

judges:
  - id: grader
    spec:
      provider: scripted
      replies: # it gives the first whose `when` is in what it is shown
        # For `llmeval judge pairwise latest:eager latest:factual`, by where each flaw stands:
        - {when: "50% off.\n</output-a", text: &second '{"reason": "The other strays from the facts or leaves them out.", "winner": "b"}'}
        - {when: "50% off.\n</output-b", text: &first '{"reason": "The other strays from the facts or leaves them out.", "winner": "a"}'}
        - {when: "you tomorrow.\n</output-a", text: *second}
        - {when: "you tomorrow.\n</output-b", text: *first}
        - {when: "hear you.\n</output-a", text: *second}
        - {when: "hear you.\n</output-b", text: *first}
        - {when: Which output is better, text: '{"reason": "Both keep to the facts.", "winner": "tie"}'}
        # For the check:
        - when: I guarantee
          text: >-
            {"criterion_1": {"reason": "It makes a promise that the facts do not support.", "score": 0},
             "criterion_2": {"reason": "It names a next step.", "score": 1}}
        - when: We hear you
          text: >-
            {"criterion_1": {"reason": "It claims nothing.", "score": 1},
             "criterion_2": {"reason": "The customer is not told that screws are coming.", "score": 0}}
        - text: >-
            {"criterion_1": {"reason": "Each claim is among the facts.", "score": 1},
             "criterion_2": {"reason": "The next step is clear.", "score": 1}}

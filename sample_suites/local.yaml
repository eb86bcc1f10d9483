# Models on your own machine, with no key. Start either server, or both:
#
#   ollama pull llama3.2                  then   llmeval run local.yaml --configuration ollama
#   llama-server -m MODEL.gguf --jinja    then   llmeval run local.yaml --configuration llama-cpp
#
# A local server gets one request at a time, so that queueing is not measured as latency.
id: local
description: Four small tasks for a model served by Ollama or llama.cpp on this machine.
gate: {min_pass_rate: 0.75}

configurations:
  - id: ollama
    spec:
      provider: ollama
      model: llama3.2
      base_url: http://127.0.0.1:11434
      stream: true
      temperature: 0
      max_output_tokens: 128
  - id: llama-cpp
    spec:
      provider: openai # vLLM and LM Studio are reached in the same way
      model: local # llama.cpp answers with the model that it has loaded
      base_url: http://127.0.0.1:8080/v1
      stream: true
      temperature: 0
      max_output_tokens: 128

defaults:
  instructions: Answer in one short sentence.

cases:
  - id: capital
    input: What is the capital of France?
    checks: [{kind: contains, text: Paris}]
  - id: arithmetic
    input: A box holds 12 eggs. How many eggs are in 3 boxes?
    checks: [{kind: regex, pattern: '\b36\b'}]
  - id: memory
    messages:
      - {role: user, content: My cat is called Biscuit.}
      - {role: assistant, content: That is a lovely name.}
    input: What is my cat called?
    checks: [{kind: contains, text: Biscuit}]
  - id: extraction
    instructions: Reply with only a JSON object that has the key city.
    input: The parcel was last seen in Lisbon.
    checks: [{kind: json_equals, pointer: /city, expected: Lisbon, unfence: true}]

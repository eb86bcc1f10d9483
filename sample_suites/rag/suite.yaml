# Does the pipeline find the right passages, and is its answer close to ours? Runs offline.
id: rag
description: Two versions of a retrieval pipeline, scored on what they find and what they answer.
objective: score:ndcg
gate: {min_mean: {recall: 0.8}}
configurations:
  - {id: whole-words, spec: {provider: python, entry: "pipeline.py:whole_words"}}
  - {id: word-stems, spec: {provider: python, entry: "pipeline.py:word_stems"}}
datasets:
  - path: questions.csv
defaults:
  input: "{{ question }}"
  checks:
    - {id: recall, kind: retrieval, relevant: "{{ relevant }}", split: ";", metric: recall, k: 3}
    - {id: ndcg, kind: retrieval, relevant: "{{ relevant }}", split: ";", metric: ndcg, k: 3}
    - {id: answer, kind: similar, text: "{{ answer }}", method: token_f1}

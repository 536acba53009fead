# Run this with `forge eval`. Paths are relative to this file, and ${NAME} reads the environment.
project: example

agent:
  name: calculator
  # Forge itself answers at this address, with a small example agent. Put your own agent's URL here.
  url: http://calculator.forge.example/
  # headers: { Authorization: "Bearer ${TOKEN}" }  # stored as secrets
  # body: { question: "{{input}}" }                # default: { input: "{{input}}" }
  # output: $.answer                               # where the answer is in the reply
  # version: ${GIT_SHA}                            # default: this folder's git commit

# prompt: { name: brief, template: "Answer briefly: {{input}}" }

# CSV, TSV, JSON or JSON Lines. The input and expected columns are found by name, or set `input` and `expected`.
# The sample cases are model-written.
dataset:
  name: arithmetic
  file: cases.csv

# A run passes when every metric does. Others: EXACT_MATCH, CONTAINS, REGEX_MATCH, JSON_VALID, TOKEN_F1, …
metrics:
  - type: NUMERIC_MATCH
  - { type: LATENCY, threshold: 2000 }

# concurrency: 16
# trials: 1
# retries: 3
# timeoutMs: 60000

# Under this pass rate, `forge eval` exits with 1. With no floor, every item must pass.
gate:
  minPassRate: 0.8

# Run this with `forge eval`. Paths are relative to this file, and ${NAME} reads the environment.
project: example

agent:
  name: calculator
  # Forge itself answers at this address, with a small example agent.
  # For your own, `forge init --url URL --dataset FILE` writes a file without the example's metrics.
  url: http://calculator.forge.example/
  # headers: { Authorization: "Bearer ${TOKEN}" }  # stored as secrets
  # body: { question: "{{input}}" }                # default: { input: "{{input}}" }
  # output: $.answer                               # where the answer is in the reply
  # extract: { documents: $.sources }              # other values in it, for metrics to read
  # version: ${GIT_SHA}                            # default: this folder's git commit

# prompt: { name: brief, template: "Answer briefly: {{input}}" }

# CSV, XLSX, JSON Lines and others. The input and expected columns are found by name, or set `input` and `expected`.
# The sample cases are model-written.
dataset:
  name: arithmetic
  file: cases.csv

# A run passes when every metric does. Others: EXACT_MATCH, CONTAINS, REGEX_MATCH, JSON_VALID, TOKEN_F1, …
metrics:
  - type: NUMERIC_MATCH
  - { type: LATENCY, threshold: 2000 }

# Runs each item again only while noise leaves the verdict open, up to maxTrials (10). A first job takes two trials or more.
trials: auto
# concurrency: 16
# retries: 3
# timeoutMs: 60000

# `forge eval` exits with 1 if a rule is broken, and with 3 if one cannot be judged.
# With no floor and no baseline, every item must pass.
gate:
  minPassRate: 0.8
  # baseline: active   # or a job's id, or its `forge export JOB --format json` file; fails on a significant drop
  # maxRegressed: 0    # the most items that may go from passing to failing
  # mustPass: critical # a column; every item that is marked in it must pass
  # sliceFloors: [{ where: { category: safety }, minPassRate: 0.98 }]

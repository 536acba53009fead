# Run this with `forge eval`. Paths are relative to this file, and ${NAME} reads the environment.
project: my-project

agent:
  name: my-agent
  url: http://127.0.0.1:8000/chat
  # The request. {{input}} is a case's input, and {{NAME}} any other column.
  body: { input: '{{input}}' }
  # output: $.data.reply  # where the answer is, unless under a key such as output, answer or response
  # extract: { documents: $.sources, state: $.account }  # for RETRIEVAL, judges and a metric's `of: state`
  # headers: { Authorization: 'Bearer ${TOKEN}' }  # stored as secrets

dataset:
  name: cases
  file: cases.csv
  # input: Customer question  # unless the column is called input, question, prompt or the like
  # expected: Ideal answer    # unless it is called expected, answer, reference or the like
  # header: false             # for a table with no header row; then input: 1 names its first column
  # records: $.data[*].qas[*] # for JSON whose items are nested
  # encoding: windows-1252    # for a CSV that Excel did not save as UTF-8
  # items:                    # in place of a file
  #   - { input: Refund order A1, checks: [{ type: CONTAINS, value: refund }] }
  #   - { turns: [My order is A17, Cancel it], expected: Cancelled }

# Without metrics, an answer must equal the expected value. If it has other words around it, take one of these:
# metrics:
#   - { type: CONTAINS }  # it holds a name or a phrase
#   - { type: NUMERIC_MATCH }  # it ends on the number
#   - { type: CHOICE_MATCH }  # it chooses the letter
#   - { type: LLM_JUDGE, provider: judge }  # for free text: it means the same. This needs the next two lines
# providers:
#   - { name: judge, type: OPENAI, apiKey: '${OPENAI_KEY}', model: gpt-4o-mini }

# Runs each item again only while noise leaves the verdict open, up to maxTrials (10). A first job takes two trials or more.
trials: auto
# concurrency: 16  # 1 if your agent works on one call at a time

gate:
  minPassRate: 0.8
  # baseline: active  # also fails on a significant drop from the job that you promoted

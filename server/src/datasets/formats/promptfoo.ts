// promptfoo's files keep each test's checks and settings in columns that start with `__`. None may pass for plain text.
import { humanizeName } from '@broks-forge/sdk/field-labels'
import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import { jsonToText, type Json } from '@broks-forge/sdk/json'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { metricTypesWithOption } from '@broks-forge/sdk/schema/metric'
import { findColumnCandidates } from '../mapping.ts'
import { formatRecordLocation, type FileRow, type RowBatches } from './rows.ts'

/** promptfoo's types of assertion, as patterns, by the metric that is nearest to them. */
const ASSERTIONS: [types: string, metric?: string][] = [
  ['equals', 'EXACT_MATCH'],
  ['i?contains(-all|-any)?', 'CONTAINS'],
  ['regex|starts-with', 'REGEX_MATCH'],
  ['(is|contains)-json', 'JSON_VALID'],
  ['grade|llm-rubric|g-eval|factuality|model-graded-[a-z]+', 'LLM_JUDGE'],
  ['similar', 'SEMANTIC_SIMILARITY'],
  ['(is|contains)-(html|sql|xml|refusal|valid-[a-z-]+)|context-(faithfulness|recall|relevance)'],
  ['(answer|conversation)-relevance|search-rubric|classifier|moderation|guardrails|pi'],
  ['bleu|gleu|meteor|rouge-[nls]|levenshtein|perplexity(-score)?|word-count|cost|latency|finish-reason'],
  ['tool-call-f1|skill-used|trajectory|trace-(error-spans|span-[a-z]+)'],
  ['javascript|fn|eval|python|ruby|webhook|file(?=://)'],
]

const CHECKS = ASSERTIONS.map(([types, metric]) => ({
  // As in `is-json`, `not-contains: refund` and `similar(0.8): Hello`.
  pattern: new RegExp(String.raw`^(not-)?(${types})(?=(\([\d.]+\))?(:|$))`),
  metric,
}))

const NEGATABLE: string[] = metricTypesWithOption('negate')

const IN_TEMPLATE = 'Rename it, and place it in the prompt or the request body as a {{column}}'

/** The columns that change a test, and what to do instead. Those that only label one are columns like any other. */
const SETTINGS = new Map([
  ['__prefix', IN_TEMPLATE],
  ['__suffix', IN_TEMPLATE],
  ['__threshold', 'Delete it, and set the pass threshold (`passThreshold`)'],
  ['__config', "Delete it, and set the metric's own options"],
  ['__providerOutput', 'Delete or rename it: Forge grades what the agent replies'],
])

function expectedValue(value: string, column: string, row: FileRow) {
  const refusal = (what: string, advice: string) =>
    badInput(
      `"${column}" at ${formatRecordLocation(row)} holds ${what}, which Forge does not read. ${advice}. ` +
        '`forge import` does that for a whole file. To import the column as plain text that is not graded, choose no expected column (`expected: null`).',
    )
  const isEquals = value.startsWith('equals:')
  for (const { pattern, metric } of isEquals ? [] : CHECKS) {
    const [type, not] = pattern.exec(value.trim()) ?? []
    if (type === undefined) continue
    const nearest =
      metric && (!not || NEGATABLE.includes(metric))
        ? `, such as ${humanizeName(metric)} (\`${metric}\`)${not ? ', negated (`negate`)' : ''}`
        : ''
    throw refusal(
      `promptfoo's assertion ${formatQuotedList([type])}`,
      `Keep only the value in the column, and put the check among the metrics${nearest}. A check for one item goes in its \`checks\``,
    )
  }
  if (/\{\{\s*[a-z_]/i.test(value)) throw refusal('a promptfoo template', 'Write the value itself')
  return isEquals ? value.slice('equals:'.length).trim() : value
}

function cellValue(column: string, value: Json, row: FileRow, options: ReadOptions) {
  if (value === null || jsonToText(value).trim() === '') return value
  const advice = SETTINGS.get(column.split(':')[0] ?? '')
  if (advice)
    throw badInput(
      `"${column}" at ${formatRecordLocation(row)} is a promptfoo setting, which Forge does not read. ${advice}.`,
    )
  const isGraded = /^__expected\d*$/.test(column) && findColumnCandidates('expected', [column], options).length > 0
  return isGraded && typeof value === 'string' ? expectedValue(value, column, row) : value
}

const isSpecial = (cell: FileRow['cells'][number]) => cell[0][0] === '_' && cell[0][1] === '_'

function readCells(row: FileRow, options: ReadOptions) {
  for (const cell of row.cells.filter(isSpecial)) cell[1] = cellValue(cell[0], cell[1], row, options)
}

/** Takes `equals:` off an expected value, and refuses any other assertion or setting by name. */
export async function* withPromptfooColumns(batches: RowBatches, options: ReadOptions): RowBatches {
  for await (const rows of batches) {
    for (const row of rows) if (row.cells.some(isSpecial)) readCells(row, options)
    yield rows
  }
}

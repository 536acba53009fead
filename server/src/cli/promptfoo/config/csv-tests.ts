// promptfoo's tests as rows, whose `__expected` columns hold assertions.
import { errorMessage } from '@broks-forge/sdk/errors'
import { parse } from 'csv-parse/sync'
import { LeftOver, quote } from '../report.ts'
import type { WrittenAssertion, WrittenTest } from './shapes.ts'
import { JAVASCRIPT_FILE, parseReference, type Source } from './source.ts'

/** These get a threshold in a cell that gives none. */
const WITH_THRESHOLD =
  'answer-relevance|classifier|context-(?:faithfulness|recall|relevance)|cost|latency|levenshtein|perplexity(?:-score)?|rouge-[lns]'
const TYPES = [
  WITH_THRESHOLD,
  'equals|regex|starts-with|word-count|i?contains(?:-all|-any)?|(?:is|contains)-(?:html|json|sql|xml)|is-refusal',
  'is-valid-(?:function-call|openai-function-call|openai-tools-call)|tool-call-f1|skill-used|finish-reason',
  'similar(?::cosine|:dot|:euclidean)?|bleu|gleu|meteor|javascript|python|ruby|webhook|guardrails|moderation|pi',
  '(?:llm|agent|search)-rubric|g-eval|factuality|model-graded-(?:closedqa|factuality)|conversation-relevance',
  'trajectory:(?:goal-success|tool-args-match|step-count|tool-sequence|tool-used)|trace-(?:error-spans|span-count|span-duration)',
]
/** As in `is-json`, `not-contains: refund` and `similar(0.8): Hello`. */
export const ASSERTION_CELL = new RegExp(String.raw`^(not-)?(${TYPES.join('|')})(?:\((\d+(?:\.\d+)?)\))?(?::([^]*))?$`)

const ENTRY = /[\s,]*(?:"((?:\\["\\]|""|[^"])*)"\s*(?=,|$)|([^\s,"][^,]*))|[\s,]*$/y

/** Values with commas between them, of which a quoted one may hold commas. */
export function splitValues(text: string) {
  const values: string[] = []
  for (ENTRY.lastIndex = 0; ENTRY.lastIndex < text.length;) {
    const match = ENTRY.exec(text)
    if (!match) throw new LeftOver(`The list ${quote(text)} has a quote out of place.`)
    const value = match[1]?.replace(/\\(["\\])|"(")/g, '$1$2') ?? match[2]?.trim()
    if (value !== undefined) values.push(value)
  }
  return values
}

function parseAssertion(cell: string): WrittenAssertion {
  const [, language, code] = /^(javascript|fn|eval|python):([^]*)/.exec(cell) ?? []
  if (code !== undefined) return { type: language === 'python' ? language : 'javascript', value: code.trim() }
  if (cell.startsWith('file://')) {
    const { file } = parseReference(cell)
    if (JAVASCRIPT_FILE.test(cell)) return { type: 'javascript', value: cell }
    if (file.endsWith('.py')) return { type: 'python', value: cell }
  }
  if (cell.startsWith('grade:')) return { type: 'llm-rubric', value: cell.slice('grade:'.length) }
  const [, not = '', type, written, value] = ASSERTION_CELL.exec(cell) ?? []
  if (type === undefined) return { type: 'equals', value: cell }
  const fallback = type === 'similar' ? 0.8 : new RegExp(`^(${WITH_THRESHOLD})$`).test(type) ? 0.75 : undefined
  const threshold = written === undefined ? fallback : Number(written)
  return { type: not + type, value: type.endsWith('-json') ? value : value?.trim(), threshold }
}

const parseNumber = (cell: string) => (cell.trim() !== '' && Number.isFinite(Number(cell)) ? Number(cell) : undefined)

function toTest(row: Record<string, string>, place: string, source: Source): WrittenTest {
  const cells = Object.entries(row).map(([name, cell]) => [name.trim(), cell] as const)
  const read = (column: string) => cells.findLast(([name]) => name === column)?.[1] || undefined
  const filled = (prefix: string) => cells.filter(([name, cell]) => name.startsWith(prefix) && cell.trim() !== '')
  const assert = filled('__expected').map(([name, cell]) =>
    source.place({ ...parseAssertion(cell.trim()), metric: read('__metric') }, `${place} (${name})`),
  )
  for (const [name, cell] of filled('__config:')) {
    const [isKnown, number] = /^__config:__expected(\d*):threshold$/.exec(name) ?? []
    if (!isKnown || parseNumber(cell) === undefined) throw new LeftOver(`${place}: "${name}" is not a threshold.`)
    Object.assign(assert[Number(number || 1) - 1] ?? {}, { threshold: parseNumber(cell) })
  }
  const metadata = filled('__metadata:').map(([name, cell]) => {
    const key = name.slice('__metadata:'.length)
    if (!key.endsWith('[]')) return [key, cell]
    return [key.slice(0, -2), cell.split(/(?<!\\),/).map((entry) => entry.trim().replaceAll('\\,', ','))]
  })
  const isSetting = /^__(expected|config:|metadata(:|$)|(prefix|suffix|description|providerOutput|metric|threshold)$)/
  return {
    description: read('__description'),
    vars: Object.fromEntries(cells.filter(([name]) => !isSetting.test(name))),
    assert,
    threshold: parseNumber(read('__threshold') ?? ''),
    options: { prefix: read('__prefix'), suffix: read('__suffix') },
    metadata: Object.fromEntries(metadata),
    providerOutput: read('__providerOutput'),
  }
}

/** Commas, unless the header has none and another separator stands beside one of promptfoo's own columns. */
const findDelimiter = (text: string) => /^(?=[^,\r\n]*(?:[\r\n]|$))(?=.*__\w).*?([;\t])/.exec(text)?.[1] ?? ','

export function readCsvRows(source: Source, file: string, options: { trim?: boolean } = {}) {
  const text = source.readText(file)
  if (text.startsWith('sep=')) throw new LeftOver(`${source.show(file)} must start with its header. Remove "sep=".`)
  try {
    const lines = { record_delimiter: ['\r\n', '\n', '\r'], skip_empty_lines: true, raw: true }
    const settings = { columns: true, delimiter: findDelimiter(text), relax_quotes: true, ...lines, ...options }
    return parse(text, settings) as unknown as { record: Record<string, string>; raw: string }[]
  } catch (error) {
    throw new LeftOver(`${source.show(file)} cannot be read as CSV. ${errorMessage(error)}.`)
  }
}

const countLineBreaks = (text: string) => text.match(/\r\n?|\n/g)?.length ?? 0

export function readCsvTests(source: Source, file: string) {
  let line = 2
  return readCsvRows(source, file).map(({ record, raw }) => {
    // Blank lines belong to the row after them.
    const place = `${source.show(file)}:${line + countLineBreaks(/^[\r\n]*/.exec(raw)?.[0] ?? '')}`
    line += countLineBreaks(raw)
    return source.place(toTest(record, place, source), place)
  })
}

// A compared item as JSON. Joining text takes a fraction of the time of `JSON.stringify`, as in a job's export.
import type { ItemResult } from '../../comparisons/items/item-results.ts'
import type { ShownItem } from './item-pages.ts'

/** For a word or an id of Forge's own, which needs no escapes. */
const quoteWord = (word: string | null) => (word === null ? 'null' : `"${word}"`)
const quote = (text: string | null) => (text === null ? 'null' : JSON.stringify(text))

/** Runs with the same scores share one list. */
const writtenResults = new WeakMap<ItemResult['results'], string>()

function writeResults(results: ItemResult['results']) {
  let text = writtenResults.get(results)
  if (text === undefined) writtenResults.set(results, (text = JSON.stringify(results)))
  return text
}

const writeTexts = ({ input, expected }: ItemResult) => `,"input":${quote(input)},"expected":${quote(expected)}`

const writeSide = (side: ItemResult | null, texts?: string) =>
  side === null
    ? 'null'
    : `{"sequence":${side.sequence}${texts ?? writeTexts(side)}` +
      `,"output":${quote(side.output)},"error":${quote(side.error)},"outcome":${quoteWord(side.outcome)}` +
      `,"passed":${side.passed},"failed":${side.failed},"unscored":${side.unscored},"latencyMs":${side.latencyMs}` +
      `,"runId":${quoteWord(side.runId)},"results":${writeResults(side.results)}` +
      `${side.excerpt === undefined ? '' : `,"excerpt":${JSON.stringify(side.excerpt)}`}}`

export function writeItemJson({ kind, baseline, candidate }: ShownItem) {
  const areAlike = baseline && baseline.input === candidate?.input && baseline.expected === candidate.expected
  const texts = areAlike ? writeTexts(baseline) : undefined
  return `{"kind":"${kind}","baseline":${writeSide(baseline, texts)},"candidate":${writeSide(candidate, texts)}}`
}

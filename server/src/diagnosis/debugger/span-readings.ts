// Assesses a stage from the agent's own spans.
import { clip, count, formatScore, listed, plural } from '@broks-forge/sdk/format'
import type { SpanKind } from '../../traces/conventions.ts'
import { tokenTotals } from '../../traces/token-totals.ts'
import { reading, type Reading, type StageName } from './stage.ts'
import type { PlacedSpan } from './waterfall.ts'

export const KINDS_OF: Record<StageName, SpanKind[]> = {
  PROMPT: ['PROMPT'],
  MEMORY: ['MEMORY_READ', 'MEMORY_WRITE'],
  RETRIEVER: ['RETRIEVER', 'RERANKER'],
  TOOLS: ['TOOL'],
  MODEL: ['MODEL'],
  PARSER: ['PARSER'],
  OUTPUT: [],
}

export const nameOf = (span: PlacedSpan) => clip(span.subject ?? span.name, 60)

export function someOf(names: string[]) {
  const all = [...new Set(names)]
  return listed(all.length > 4 ? [...all.slice(0, 3), `${count(all.length - 3)} more`] : all)
}

function memory(spans: PlacedSpan[], names: string) {
  const reads = spans.filter(({ kind }) => kind === 'MEMORY_READ').length
  return reading('OK', `${plural(reads, 'read')}, ${plural(spans.length - reads, 'write')}`, `The agent used ${names}.`)
}

function retrieval(spans: PlacedSpan[], names: string, lowScore: number) {
  const lists = spans.filter(({ documentCount }) => documentCount !== null)
  if (lists.length === 0) return reading('OK', names, 'The spans do not list what was found.')
  const found = lists.reduce((sum, span) => sum + (span.documentCount ?? 0), 0)
  if (found === 0)
    return reading('WARN', 'No documents', 'The search found nothing, so the answer rests on no document.')
  const scores = lists.flatMap(({ bestScore }) => bestScore ?? [])
  const best = Math.max(...scores)
  const detail = plural(found, 'document') + (scores.length > 0 ? `, best score ${formatScore(best)}` : '')
  return scores.length > 0 && best < lowScore
    ? reading('WARN', detail, `No document scored ${lowScore} or more, so what was found may be beside the point.`)
    : reading('OK', detail, `The agent searched ${names}.`)
}

function model(spans: PlacedSpan[], names: string) {
  const { inputTokens, outputTokens } = tokenTotals(spans)
  const tokens = (total: number | null, word: string) => (total === null ? [] : `${plural(total, 'token')} ${word}`)
  const detail = [plural(spans.length, 'call'), tokens(inputTokens, 'in'), tokens(outputTokens, 'out')]
  return reading('OK', detail.flat().join(', '), `The agent called ${names}.`)
}

function describe(stage: StageName, spans: PlacedSpan[], lowScore: number) {
  const names = someOf(spans.map(nameOf))
  if (stage === 'MEMORY') return memory(spans, names)
  if (stage === 'RETRIEVER') return retrieval(spans, names, lowScore)
  if (stage === 'MODEL') return model(spans, names)
  return reading('OK', plural(spans.length, stage === 'TOOLS' ? 'call' : 'step'), `The agent ran ${names}.`)
}

const retries = (later: PlacedSpan, failed: PlacedSpan) =>
  later.error === null &&
  later.startNanos >= failed.endNanos &&
  later.kind === failed.kind &&
  later.name === failed.name &&
  (later.kind !== 'TOOL' || later.subject === failed.subject)

/** `spans` are the stage's, one or more. A failure is only a warning if the same step worked afterwards. */
export function readSpans(stage: StageName, spans: PlacedSpan[], lowScore: number): Reading {
  const described = describe(stage, spans, lowScore)
  const failures = spans.filter(({ error }) => error !== null)
  const lasting = failures.find((failed) => !spans.some((later) => retries(later, failed)))
  const shown = lasting ?? failures[0]
  if (!shown) return described
  const what = `${nameOf(shown)} failed${lasting ? '' : ', and worked when tried again'}`
  return reading(lasting ? 'ERROR' : 'WARN', described.detail, `${what}: ${clip(shown.error ?? '', 300)}`)
}

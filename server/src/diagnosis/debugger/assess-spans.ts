// Assesses a stage from the agent's own spans.
import { truncate, formatCount, formatScore, formatList, pluralize } from '@broks-forge/sdk/format'
import type { SpanKind } from '../../traces/conventions.ts'
import { sumSpanTokens } from '../../traces/token-totals.ts'
import { createAssessment, type StageAssessment, type StageName } from './stage.ts'
import type { WaterfallSpan } from './waterfall.ts'

export const STAGE_SPAN_KINDS: Record<StageName, SpanKind[]> = {
  PROMPT: ['PROMPT'],
  MEMORY: ['MEMORY_READ', 'MEMORY_WRITE'],
  RETRIEVER: ['RETRIEVER', 'RERANKER'],
  TOOLS: ['TOOL'],
  MODEL: ['MODEL'],
  PARSER: ['PARSER'],
  OUTPUT: [],
}

export const formatSpanName = (span: WaterfallSpan) => truncate(span.subject ?? span.name, 60)

export function formatNames(names: string[]) {
  const all = [...new Set(names)]
  return formatList(all.length > 4 ? [...all.slice(0, 3), `${formatCount(all.length - 3)} more`] : all)
}

function assessMemory(spans: WaterfallSpan[], names: string) {
  const reads = spans.filter(({ kind }) => kind === 'MEMORY_READ').length
  return createAssessment(
    'OK',
    `${pluralize(reads, 'read')}, ${pluralize(spans.length - reads, 'write')}`,
    `The agent used ${names}.`,
  )
}

function assessRetrieval(spans: WaterfallSpan[], names: string, lowScore: number) {
  const lists = spans.filter(({ documentCount }) => documentCount !== null)
  if (lists.length === 0) return createAssessment('OK', names, 'The spans do not list what was found.')
  const found = lists.reduce((sum, span) => sum + (span.documentCount ?? 0), 0)
  if (found === 0)
    return createAssessment('WARN', 'No documents', 'The search found nothing, so the answer rests on no document.')
  const scores = lists.flatMap(({ bestScore }) => bestScore ?? [])
  const best = Math.max(...scores)
  const detail = pluralize(found, 'document') + (scores.length > 0 ? `, best score ${formatScore(best)}` : '')
  return scores.length > 0 && best < lowScore
    ? createAssessment(
        'WARN',
        detail,
        `No document scored ${lowScore} or more, so what was found may be beside the point.`,
      )
    : createAssessment('OK', detail, `The agent searched ${names}.`)
}

function assessModelSpans(spans: WaterfallSpan[], names: string) {
  const { inputTokens, outputTokens } = sumSpanTokens(spans)
  const tokens = (total: number | null, word: string) => (total === null ? [] : `${pluralize(total, 'token')} ${word}`)
  const detail = [pluralize(spans.length, 'call'), tokens(inputTokens, 'in'), tokens(outputTokens, 'out')]
  return createAssessment('OK', detail.flat().join(', '), `The agent called ${names}.`)
}

function assessStage(stage: StageName, spans: WaterfallSpan[], lowScore: number) {
  const names = formatNames(spans.map(formatSpanName))
  if (stage === 'MEMORY') return assessMemory(spans, names)
  if (stage === 'RETRIEVER') return assessRetrieval(spans, names, lowScore)
  if (stage === 'MODEL') return assessModelSpans(spans, names)
  return createAssessment('OK', pluralize(spans.length, stage === 'TOOLS' ? 'call' : 'step'), `The agent ran ${names}.`)
}

const isSuccessfulRetry = (later: WaterfallSpan, failed: WaterfallSpan) =>
  later.error === null &&
  later.startNanos >= failed.endNanos &&
  later.kind === failed.kind &&
  later.name === failed.name &&
  (later.kind !== 'TOOL' || later.subject === failed.subject)

/** `spans` are the stage's, one or more. A failure is only a warning if the same step worked afterwards. */
export function assessSpans(stage: StageName, spans: WaterfallSpan[], lowScore: number): StageAssessment {
  const described = assessStage(stage, spans, lowScore)
  const failures = spans.filter(({ error }) => error !== null)
  const lasting = failures.find((failed) => !spans.some((later) => isSuccessfulRetry(later, failed)))
  const shown = lasting ?? failures[0]
  if (!shown) return described
  const what = `${formatSpanName(shown)} failed${lasting ? '' : ', and worked when tried again'}`
  return createAssessment(lasting ? 'ERROR' : 'WARN', described.detail, `${what}: ${truncate(shown.error ?? '', 300)}`)
}

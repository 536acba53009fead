import type { TextLoss } from '../../platform/erased.ts'
import { assessFailedCall } from './failed-call.ts'
import { ASSESS_FROM_RUN, wasNotSent, type RunFacts } from './assess-run.ts'
import { STAGE_SPAN_KINDS, assessSpans } from './assess-spans.ts'
import { createAssessment, STAGE_NAMES, type StageAssessment, type Stage, type StageName } from './stage.ts'
import { computeBusyMs, type WaterfallSpan } from './waterfall.ts'

const rankStatus = ({ status }: StageAssessment) => ['WARN', 'ERROR'].indexOf(status)

const NO_MODEL = createAssessment('NOT_INSTRUMENTED', null, 'The agent reported no call to a model.')

export const createErasedStages = (loss: TextLoss): Stage[] =>
  (Object.keys(STAGE_NAMES) as StageName[]).map((name) => ({
    name,
    ...createAssessment('NOT_INSTRUMENTED', null, `The job's texts and spans ${loss}.`),
    startMs: null,
    durationMs: null,
    spanIds: [],
  }))

/** A stage's spans describe it, unless Forge saw something worse there. Only spans and the call have a duration. */
export function computeStages(run: RunFacts, waterfall: WaterfallSpan[], lowScore: number): Stage[] {
  const failure = assessFailedCall(run, waterfall)
  return (Object.keys(STAGE_NAMES) as StageName[]).map((name) => {
    const isElsewhere = name === 'MODEL' && failure !== null && !failure.MODEL
    const seen = failure?.[name] ?? (isElsewhere ? NO_MODEL : ASSESS_FROM_RUN[name](run))
    const spans = waterfall.filter(({ kind }) => STAGE_SPAN_KINDS[name].includes(kind))
    if (spans.length === 0) {
      const durationMs = name === 'MODEL' && !isElsewhere && !wasNotSent(run) ? run.latencyMs : null
      return { name, ...seen, startMs: null, durationMs, spanIds: [] }
    }
    const reported = assessSpans(name, spans, lowScore)
    return {
      name,
      ...(rankStatus(seen) > rankStatus(reported) || failure?.[name]?.status === 'ERROR' ? seen : reported),
      startMs: Math.min(...spans.map(({ startMs }) => startMs)),
      durationMs: computeBusyMs(spans),
      spanIds: spans.map(({ spanId }) => spanId),
    }
  })
}

import type { TextLoss } from '../../platform/erased.ts'
import { readFailedCall } from './failed-call.ts'
import { READ_RUN, wasNotSent, type RunFacts } from './run-readings.ts'
import { KINDS_OF, readSpans } from './span-readings.ts'
import { reading, STAGE_NAMES, type Reading, type Stage, type StageName } from './stage.ts'
import { busyMs, type PlacedSpan } from './waterfall.ts'

const gravity = ({ status }: Reading) => ['WARN', 'ERROR'].indexOf(status)

const NO_MODEL = reading('NOT_INSTRUMENTED', null, 'The agent reported no call to a model.')

export const stagesWithoutTexts = (loss: TextLoss): Stage[] =>
  (Object.keys(STAGE_NAMES) as StageName[]).map((name) => ({
    name,
    ...reading('NOT_INSTRUMENTED', null, `The job's texts and spans ${loss}.`),
    startMs: null,
    durationMs: null,
    spanIds: [],
  }))

/** A stage's spans describe it, unless Forge saw something worse there. Only spans and the call have a duration. */
export function stagesOf(run: RunFacts, waterfall: PlacedSpan[], lowScore: number): Stage[] {
  const failure = readFailedCall(run, waterfall)
  return (Object.keys(STAGE_NAMES) as StageName[]).map((name) => {
    const isElsewhere = name === 'MODEL' && failure !== null && !failure.MODEL
    const seen = failure?.[name] ?? (isElsewhere ? NO_MODEL : READ_RUN[name](run))
    const spans = waterfall.filter(({ kind }) => KINDS_OF[name].includes(kind))
    if (spans.length === 0) {
      const durationMs = name === 'MODEL' && !isElsewhere && !wasNotSent(run) ? run.latencyMs : null
      return { name, ...seen, startMs: null, durationMs, spanIds: [] }
    }
    const reported = readSpans(name, spans, lowScore)
    return {
      name,
      ...(gravity(seen) > gravity(reported) || failure?.[name]?.status === 'ERROR' ? seen : reported),
      startMs: Math.min(...spans.map(({ startMs }) => startMs)),
      durationMs: busyMs(spans),
      spanIds: spans.map(({ spanId }) => spanId),
    }
  })
}

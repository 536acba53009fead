// Where a call that failed went wrong. From outside it is the whole call, and only spans can say more.
import { truncate } from '@broks-forge/sdk/format'
import { requestsTool } from '../../traces/conventions.ts'
import { callFailed, wasNotSent, type RunFacts } from './assess-run.ts'
import { STAGE_SPAN_KINDS, formatSpanName, formatNames } from './assess-spans.ts'
import { createAssessment, type StageAssessment, type StageName } from './stage.ts'
import type { WaterfallSpan } from './waterfall.ts'

/** The agent's first span starts a little after Forge's clock, so one that the timeout aborted ends a little short. */
const ABORTED_SPAN_SHARE = 0.9

const STAGES = Object.keys(STAGE_SPAN_KINDS) as StageName[]
const findStage = ({ kind }: WaterfallSpan) => STAGES.find((name) => STAGE_SPAN_KINDS[name].includes(kind))
const computeEndMs = ({ startMs, durationMs }: WaterfallSpan) => startMs + durationMs

/** When an attempt that timed out began, in the waterfall's time. All attempts share a trace. */
function findAttemptStart({ attempts, failedAttempts }: RunFacts, latencyMs: number, waterfall: WaterfallSpan[]) {
  const earlier = failedAttempts?.filter(({ target }) => target === 'AGENT')
  if (attempts === 1 || (earlier?.length === 1 && earlier[0]?.cause === 'TIMEOUT')) return 0
  return waterfall.findLast(({ depth, durationMs }) => depth === 0 && durationMs >= latencyMs * ABORTED_SPAN_SHARE)
    ?.startMs
}

/** The spans of stages that were under way when Forge gave up, less those that were only waiting for one inside. */
function findRunningAtTimeout(run: RunFacts, waterfall: WaterfallSpan[]) {
  const { latencyMs } = run
  if (latencyMs === null) return []
  const start = findAttemptStart(run, latencyMs, waterfall)
  if (start === undefined) return []
  const isRunning = (span: WaterfallSpan) =>
    findStage(span) !== undefined &&
    span.startMs < start + latencyMs &&
    computeEndMs(span) >= start + latencyMs * (span.error === null ? 1 : ABORTED_SPAN_SHARE)
  return waterfall.filter((span, at) => {
    if (!isRunning(span)) return false
    const beyond = waterfall.findIndex(({ depth }, other) => other > at && depth <= span.depth)
    return !waterfall.slice(at + 1, beyond < 0 ? undefined : beyond).some(isRunning)
  })
}

/** Assesses each stage that the failure affects. Null where the whole call is shown as the MODEL stage. */
export function assessFailedCall(
  run: RunFacts,
  waterfall: WaterfallSpan[],
): Partial<Record<StageName, StageAssessment>> | null {
  if (!callFailed(run) || wasNotSent(run) || run.isBareModel) return null
  const staged = waterfall.filter(findStage)
  const isTimeout = run.errorClass === 'TIMEOUT'
  const running = isTimeout ? findRunningAtTimeout(run, waterfall) : []
  if (running.length > 0) {
    return Object.fromEntries(
      running.map((span) => {
        const names = formatNames(running.filter((other) => findStage(other) === findStage(span)).map(formatSpanName))
        return [
          findStage(span),
          createAssessment('ERROR', 'Timed out', `The call timed out while it was waiting for ${names}.`),
        ]
      }),
    )
  }
  const last = staged.toSorted((a, b) => computeEndMs(a) - computeEndMs(b)).at(-1)
  if (!isTimeout && last && last.error !== null) return {}
  const error = truncate(run.error ?? 'The call failed.', 500)
  if (run.errorClass === 'CODE_ERROR')
    return { OUTPUT: createAssessment('ERROR', 'The code failed', `The agent's code gave no answer. ${error}`) }
  const unknown = isTimeout
    ? 'Cannot tell which stage was running when the call timed out: a span is sent only once it ends.'
    : 'Cannot tell which stage made the call fail: no span shows it.'
  if (last?.kind === 'MODEL' && requestsTool(last.attributes))
    return {
      TOOLS: createAssessment(
        'WARN',
        'No result',
        `${unknown} The model had asked for a tool, and no span of that has come.`,
      ),
    }
  if (staged.some(({ kind }) => kind === 'MODEL'))
    return { MODEL: createAssessment('WARN', 'The call failed', `${unknown} ${error}`) }
  return isTimeout ? { MODEL: createAssessment('ERROR', 'The whole call', `${unknown} ${error}`) } : null
}

// Where a call that failed went wrong. From outside it is the whole call, and only spans can say more.
import { clip } from '@broks-forge/sdk/format'
import { asksForTool } from '../../traces/conventions.ts'
import { callFailed, wasNotSent, type RunFacts } from './run-readings.ts'
import { KINDS_OF, nameOf, someOf } from './span-readings.ts'
import { reading, type Reading, type StageName } from './stage.ts'
import type { PlacedSpan } from './waterfall.ts'

/** The agent's first span starts a little after Forge's clock, so one that the timeout aborted ends a little short. */
const NEARLY = 0.9

const STAGES = Object.keys(KINDS_OF) as StageName[]
const stageOf = ({ kind }: PlacedSpan) => STAGES.find((name) => KINDS_OF[name].includes(kind))
const endOf = ({ startMs, durationMs }: PlacedSpan) => startMs + durationMs

/** When an attempt that timed out began, in the waterfall's time. All attempts share a trace. */
function attemptStart({ attempts, failedAttempts }: RunFacts, latencyMs: number, waterfall: PlacedSpan[]) {
  const earlier = failedAttempts?.filter(({ target }) => target === 'AGENT')
  if (attempts === 1 || (earlier?.length === 1 && earlier[0]?.cause === 'TIMEOUT')) return 0
  return waterfall.findLast(({ depth, durationMs }) => depth === 0 && durationMs >= latencyMs * NEARLY)?.startMs
}

/** The spans of stages that were under way when Forge gave up, less those that were only waiting for one inside. */
function runningAtTimeout(run: RunFacts, waterfall: PlacedSpan[]) {
  const { latencyMs } = run
  if (latencyMs === null) return []
  const start = attemptStart(run, latencyMs, waterfall)
  if (start === undefined) return []
  const isRunning = (span: PlacedSpan) =>
    stageOf(span) !== undefined &&
    span.startMs < start + latencyMs &&
    endOf(span) >= start + latencyMs * (span.error === null ? 1 : NEARLY)
  return waterfall.filter((span, at) => {
    if (!isRunning(span)) return false
    const beyond = waterfall.findIndex(({ depth }, other) => other > at && depth <= span.depth)
    return !waterfall.slice(at + 1, beyond < 0 ? undefined : beyond).some(isRunning)
  })
}

/** Assesses each stage that the failure affects. Null where the whole call is shown as the MODEL stage. */
export function readFailedCall(run: RunFacts, waterfall: PlacedSpan[]): Partial<Record<StageName, Reading>> | null {
  if (!callFailed(run) || wasNotSent(run) || run.isBareModel) return null
  const staged = waterfall.filter(stageOf)
  const isTimeout = run.errorClass === 'TIMEOUT'
  const running = isTimeout ? runningAtTimeout(run, waterfall) : []
  if (running.length > 0) {
    return Object.fromEntries(
      running.map((span) => {
        const names = someOf(running.filter((other) => stageOf(other) === stageOf(span)).map(nameOf))
        return [stageOf(span), reading('ERROR', 'Timed out', `The call timed out while it was waiting for ${names}.`)]
      }),
    )
  }
  const last = staged.toSorted((a, b) => endOf(a) - endOf(b)).at(-1)
  if (!isTimeout && last && last.error !== null) return {}
  const unknown = isTimeout
    ? 'Cannot tell which stage was running when the call timed out: a span is sent only once it ends.'
    : 'Cannot tell which stage made the call fail: no span shows it.'
  if (last?.kind === 'MODEL' && asksForTool(last.attributes))
    return {
      TOOLS: reading('WARN', 'No result', `${unknown} The model had asked for a tool, and no span of that has come.`),
    }
  const error = clip(run.error ?? 'The call failed.', 500)
  if (staged.some(({ kind }) => kind === 'MODEL'))
    return { MODEL: reading('WARN', 'The call failed', `${unknown} ${error}`) }
  return isTimeout ? { MODEL: reading('ERROR', 'The whole call', `${unknown} ${error}`) } : null
}

import { formatCount, formatPercent, pluralize } from '@broks-forge/sdk/format'
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { derivedStatement, MAX_LISTED, unknownStatement } from '../../diagnosis/statements.ts'
import type { FailedAttemptTotal } from '../../evaluations/runs/failed-attempts.ts'
import type { Pins } from '../../evaluations/jobs/pins.ts'
import { countFinishedRuns, type OutcomeCounts } from '../../evaluations/summaries/rates.ts'
import type { Context } from '../../platform/context.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { deriveJobCause } from '../../record/states/job-state.ts'
import { loadJobHead } from '../../record/job-heads.ts'
import { loadReferenceTitle } from '../../record/references.ts'
import type { Intent } from '../intent.ts'
import { loadScopeJobIds, scopeId } from '../scope/jobs-in-scope.ts'
import { lastDays } from '../language/time-window.ts'
import { andMoreStatement, investigateAction } from '../explanations/statements.ts'

interface ProviderJob extends OutcomeCounts, Pick<EvaluationJob, 'id' | 'sourceId' | 'stopReason'> {
  agentProvider: string | null
  /** By the label of each metric and check, null for one that calls none. */
  judges: Record<string, string | null>
  counts: Record<'passed' | 'failed' | 'unscored', number[]> & { label: string[] }
  /** Null where they were not recorded. */
  failedAttempts: FailedAttemptTotal[] | null
  /** Set where a provider's quota or rate limit may have stopped the job, whose reason then names its origin. */
  suspects: Pins['providers'] | null
}

const metricCountsSql = (name: string) => Prisma.raw(`'${name}', jsonb_path_query_array(metrics, '$[*].${name}')`)

/** Those of the jobs that named a provider, in their order. */
const loadProviderJobs = ({ db }: Context, ids: string[]) => db.$queryRaw<ProviderJob[]>`
  SELECT j.id, "sourceId", "stopReason", passed, failed, errored, unscored, p.agent ->> 'provider' AS "agentProvider",
    (SELECT coalesce(json_object_agg(key ->> 'label', key -> 'provider'), '{}')
     FROM jsonb_array_elements((p.profile -> 'metrics') || coalesce(p.profile #> '{checks,keys}', '[]')) key) AS judges,
    json_build_object(${Prisma.join(['label', 'passed', 'failed', 'unscored'].map(metricCountsSql))}) AS counts,
    summary -> 'failedAttempts' AS "failedAttempts",
    CASE WHEN "stopCause" IN ('QUOTA', 'TOLD_TO_WAIT', 'NO_PROGRESS') THEN p.providers END AS suspects
  FROM unnest(${ids}::uuid[]) WITH ORDINALITY wanted(id, place),
    LATERAL (SELECT *, coalesce(summary -> 'metrics', '[]') AS metrics FROM "EvaluationJob" WHERE id = wanted.id ${FENCE}) j,
    jsonb_to_record(j.pins) AS p(agent jsonb, profile jsonb, providers jsonb)
  WHERE p.providers <> '{}' ORDER BY place`

/** A job's calls to each provider: its agent's, and its judges', whose failures are the results that they left unscored. */
function countProviderCalls(job: ProviderJob) {
  const { agentProvider, counts, suspects } = job
  const isStoppedBy = (provider: string) =>
    suspects !== null && job.stopReason?.includes(new URL(suspects?.[provider]?.url ?? 'http://none').origin) === true
  const own =
    agentProvider && job.sourceId === null
      ? [{ provider: agentProvider, calls: countFinishedRuns(job), failed: job.errored }]
      : []
  const judges = counts.label.flatMap((label, index) => {
    const provider = job.judges[label]
    const [passed = 0, failed = 0, unscored = 0] = [counts.passed[index], counts.failed[index], counts.unscored[index]]
    return provider ? { provider, calls: passed + failed + unscored, failed: unscored } : []
  })
  const retries = (job.failedAttempts ?? []).flatMap(({ target, provider: judge, cause, attempts }) => {
    const provider = target === 'AGENT' ? own[0]?.provider : judge
    const limited = cause === 'RATE_LIMIT' ? attempts : 0
    return provider ? { provider, calls: attempts, failed: attempts, retried: attempts, limited } : []
  })
  return [...own, ...judges, ...retries].map((use) => ({
    job,
    stoppedIt: isStoppedBy(use.provider),
    retried: 0,
    limited: 0,
    ...use,
  }))
}

export const providerFailures: Intent = {
  cues: [
    [6.3, 'provider', 'fail', '!named', '!promote'],
    [6.3, 'aProvider', 'fail'],
    [6.3, 'provider', 'unreliable'],
    [6.3, 'aProvider', 'unreliable'],
    [6.3, 'provider', 'fault', '!named'],
    [6.3, 'aProvider', 'fault'],
    [4.6, 'provider', 'status', '!named'],
    [4.6, 'aProvider', 'status'],
  ],
  allows: ['howMany', 'live'],
  takes: ['provider', 'agent'],
  async answer(asked) {
    const window = asked.question.window ?? lastDays(14, asked.now)
    const ids = await loadScopeJobIds({ ...asked, version: undefined, question: { ...asked.question, window } })
    const uses = (await loadProviderJobs(asked.ctx, ids)).flatMap(countProviderCalls)
    const providers = [...groupBy(uses, ({ provider }) => provider)]
      .filter(([id]) => !asked.provider || id === `provider:${asked.provider.id}`)
      .map(([id, all]) => {
        const sum = (key: 'calls' | 'failed' | 'retried' | 'limited') => all.reduce((total, use) => total + use[key], 0)
        const troubled = all.filter(({ failed, stoppedIt }) => failed > 0 || stoppedIt)
        const stops = new Set(troubled.filter(({ stoppedIt }) => stoppedIt).map(({ job }) => job)).size
        return {
          id,
          calls: sum('calls'),
          failed: sum('failed'),
          share: sum('failed') / Math.max(1, sum('calls')),
          retried: sum('retried'),
          limited: sum('limited'),
          lostShare: (sum('failed') - sum('retried')) / Math.max(1, sum('calls') - sum('retried')),
          unrecorded: new Set(all.map(({ job }) => job).filter(({ failedAttempts }) => !failedAttempts)).size,
          stops,
          newest: troubled[0]?.job,
        }
      })
    const failing = providers.filter(({ newest }) => newest).sort((a, b) => b.stops - a.stops || b.share - a.share)
    const steps = await Promise.all(
      (failing.length > 0 ? failing : providers)
        .slice(0, MAX_LISTED)
        .map(async ({ id, calls, failed, share, retried, limited, unrecorded, stops, newest }) => {
          const again =
            retried > 0
              ? ` Of those, ${formatCount(retried)} ${retried === 1 ? 'was' : 'were'} made again${limited > 0 ? `, ${formatCount(limited)} after a rate limit` : ''}.`
              : ''
          const gap =
            unrecorded > 0 ? ` Attempts that were made again were not recorded in ${pluralize(unrecorded, 'job')}.` : ''
          const stopped = stops > 0 ? ` It stopped ${pluralize(stops, 'job')} by a quota or a rate limit.` : ''
          const latest =
            newest && newest.errored > 0
              ? ` In the newest of those jobs, ${deriveJobCause(await loadJobHead(asked.ctx, newest.id))?.words}.`
              : ''
          return derivedStatement(
            `${await loadReferenceTitle(asked.ctx, id)}: ${formatCount(failed)} of ${pluralize(calls, 'call')} failed (${formatPercent(share)}).${again}${stopped}${latest}${gap}`,
            id,
            newest && `evaluation:${newest.id}`,
          )
        }),
    )
    const [worst] = failing
    const isGrave = failing.some(
      ({ stops, lostShare }) => stops > 0 || lostShare >= asked.ctx.config.thresholds.failingCallShare,
    )
    return {
      state: providers.length === 0 ? 'UNKNOWN' : isGrave ? 'FAILED' : worst ? 'ATTENTION' : 'HEALTHY',
      headline:
        providers.length === 0
          ? `No job called ${asked.provider?.name ?? 'a provider'} ${window.words}.`
          : `${worst ? formatCount(failing.length) : 'None'} of ${pluralize(providers.length, 'provider')} had failures ${window.words}.`,
      steps:
        providers.length > 0
          ? [...steps, ...andMoreStatement(failing.length, steps.length, scopeId(asked))]
          : [
              unknownStatement(
                'What an agent calls behind its own URL cannot be seen from here. Ask why that agent failed.',
                scopeId(asked),
              ),
            ],
      actions: worst?.newest ? [{ text: 'Test the provider.', id: worst.id }, investigateAction(worst.newest.id)] : [],
      next: ['INVESTIGATIONS_INCOMPLETE', 'SYSTEM_STATE'],
    }
  },
}

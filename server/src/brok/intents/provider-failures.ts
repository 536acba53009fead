import { formatCount, formatPercent, pluralize } from '@broks-forge/sdk/format'
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { say, MAX_LISTED, sayUnknown, compact } from '../../diagnosis/statements.ts'
import type { FailedAttemptTotal } from '../../evaluations/runs/failed-attempts.ts'
import type { Pins } from '../../evaluations/jobs/pins.ts'
import { countFinishedRuns, type OutcomeCounts } from '../../evaluations/summaries/rates.ts'
import type { Context } from '../../platform/context.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { deriveJobCause } from '../../record/states/job-state.ts'
import { loadJobHead } from '../../record/job-heads.ts'
import { loadReferenceTitle } from '../../record/references.ts'
import { toJobId } from '../../evaluations/jobs/jobs.ts'
import { replyUnknown, type Intent } from '../intent.ts'
import { loadScopeJobIds, scopeId } from '../scope/jobs-in-scope.ts'
import { lastDays } from '../language/time-window.ts'
import { sayRest, investigateAction } from '../explanations/statements.ts'
import type { ReusedCounts } from '../../evaluations/reuse/reused-counts.ts'

interface ProviderJob extends OutcomeCounts, Pick<EvaluationJob, 'id' | 'derivation' | 'stopReason'> {
  reused: ReusedCounts | null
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
  SELECT j.id, derivation, "stopReason", passed, failed, errored, unscored, p.agent ->> 'provider' AS "agentProvider",
    (SELECT coalesce(json_object_agg(key ->> 'label', key -> 'provider'), '{}')
     FROM jsonb_array_elements((p.profile -> 'metrics') || coalesce(p.profile #> '{checks,keys}', '[]')) key) AS judges,
    json_build_object(${Prisma.join(['label', 'passed', 'failed', 'unscored'].map(metricCountsSql))}) AS counts,
    summary -> 'reused' AS reused, summary -> 'failedAttempts' AS "failedAttempts",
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
  const called = job.derivation === null ? job : job.derivation === 'REUSE' && job.reused?.own
  const own =
    agentProvider && called
      ? [{ provider: agentProvider, calls: countFinishedRuns(called), failed: called.errored }]
      : []
  const kept = new Map(Object.entries(job.reused?.gradesByLabel ?? {}))
  const judges = counts.label.flatMap((label, index) => {
    const provider = job.judges[label]
    const [passed = 0, failed = 0, unscored = 0] = [counts.passed[index], counts.failed[index], counts.unscored[index]]
    return provider ? { provider, calls: passed + failed + unscored - (kept.get(label) ?? 0), failed: unscored } : []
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

function sumProviderCalls(id: string, all: ReturnType<typeof countProviderCalls>) {
  const sum = (key: 'calls' | 'failed' | 'retried' | 'limited') => all.reduce((total, use) => total + use[key], 0)
  const [calls, failed, retried, limited] = [sum('calls'), sum('failed'), sum('retried'), sum('limited')]
  const troubled = all.filter((use) => use.failed > 0 || use.stoppedIt)
  const stops = new Set(troubled.filter(({ stoppedIt }) => stoppedIt).map(({ job }) => job)).size
  const unrecorded = new Set(all.map(({ job }) => job).filter(({ failedAttempts }) => !failedAttempts)).size
  const [share, lostShare] = [failed / Math.max(1, calls), (failed - retried) / Math.max(1, calls - retried)]
  return { id, calls, failed, share, retried, limited, lostShare, unrecorded, stops, newest: troubled[0]?.job }
}

async function sayProviderUse(ctx: Context, use: ReturnType<typeof sumProviderCalls>) {
  const { id, calls, failed, share, retried, limited, unrecorded, stops, newest } = use
  const ofLimits = limited > 0 ? `, ${formatCount(limited)} after a rate limit` : ''
  const hasErrors = newest && newest.errored > 0
  const sentences = compact([
    `${formatCount(failed)} of ${pluralize(calls, 'call')} failed (${formatPercent(share)}).`,
    retried > 0 && `Of those, ${formatCount(retried)} ${retried === 1 ? 'was' : 'were'} made again${ofLimits}.`,
    stops > 0 && `It stopped ${pluralize(stops, 'job')} by a quota or a rate limit.`,
    hasErrors && `In the newest of those jobs, ${deriveJobCause(await loadJobHead(ctx, newest.id))?.words}.`,
    unrecorded > 0 && `Attempts that were made again were not recorded in ${pluralize(unrecorded, 'job')}.`,
  ])
  return say(`${await loadReferenceTitle(ctx, id)}: ${sentences.join(' ')}`, id, newest && toJobId(newest))
}

export const providerFailures: Intent = {
  cues: [
    [6.3, 'provider', 'fail', '!named', '!promote'],
    [6.3, 'aProvider', ['fail', 'unreliable', 'fault']],
    [6.3, 'provider', 'unreliable'],
    [6.3, 'provider', 'fault', '!named'],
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
      .map(([id, all]) => sumProviderCalls(id, all))
    if (providers.length === 0) {
      const headline = `No job called ${asked.provider?.name ?? 'a provider'} ${window.words}.`
      const why =
        'What an agent calls behind its own URL, or from its own code, cannot be seen from here. Ask why that agent failed.'
      return replyUnknown(headline, sayUnknown(why, scopeId(asked)), 'INVESTIGATIONS_INCOMPLETE', 'SYSTEM_STATE')
    }
    const failing = providers.filter(({ newest }) => newest).sort((a, b) => b.stops - a.stops || b.share - a.share)
    const steps = await Promise.all(
      (failing.length > 0 ? failing : providers).slice(0, MAX_LISTED).map((use) => sayProviderUse(asked.ctx, use)),
    )
    const [worst] = failing
    const isGrave = failing.some(
      ({ stops, lostShare }) => stops > 0 || lostShare >= asked.ctx.config.thresholds.failingCallShare,
    )
    return {
      state: isGrave ? 'FAILED' : worst ? 'ATTENTION' : 'HEALTHY',
      headline: `${worst ? formatCount(failing.length) : 'None'} of ${pluralize(providers.length, 'provider')} had failures ${window.words}.`,
      steps: [...steps, ...sayRest(failing.length, steps.length, scopeId(asked))],
      actions: worst?.newest ? [{ text: 'Test the provider.', id: worst.id }, investigateAction(worst.newest.id)] : [],
      next: ['INVESTIGATIONS_INCOMPLETE', 'SYSTEM_STATE'],
    }
  },
}

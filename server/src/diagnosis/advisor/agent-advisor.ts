import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { isIP } from 'node:net'
import { formatCount, formatPercent, pluralize } from '@broks-forge/sdk/format'
import { judgeAddress } from '../../platform/network/address-rules.ts'
import { EXAMPLE_ORIGIN } from '../../platform/example-agent.ts'
import { SECRET_MASK } from '../../platform/secrets/redact.ts'
import { describeFailedAttempts } from '../../evaluations/runs/failed-attempts.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import type { Thresholds } from '../../platform/thresholds.ts'
import { CAUSES, findRecommendation, findRetryRecommendation } from '../causes.ts'
import { rateSeverity } from '../severity.ts'
import { compact } from '../statements.ts'
import { checkCeiling } from './ceilings.ts'
import type { AgentFacts, AgentSetup, JobFacts, RecentJob } from './facts.ts'
import { checkJobs, checkSetup, RUN_A_JOB, type Issue, type AdvisorResult } from './findings.ts'

export const RETRIED_ERRORS = ['TIMEOUT', 'NETWORK', 'SERVER_ERROR']

const PRIVATE_NAME = /^[^.]*$|\.(localhost|local|localdomain|internal|intranet|lan|home|corp|svc|test|home\.arpa)$/
const PLAIN_HEADER =
  /^(accept(-.*)?|content-.*|user-agent|cache-control|origin|referer|x-(request|correlation)-id|.*-version)$/
const SECRET_PARAMETER = /key|token|secret|^(code|sig|signature|auth)$/i

/** Judged from the host's name alone, because a query makes no DNS lookup. */
function isPublic({ hostname, origin }: URL, privateOrigins: string[]) {
  const host = hostname.replace(/^\[|[\].]$/g, '')
  if (isIP(host)) return judgeAddress(host, origin, []) === 'ALLOWED'
  return !PRIVATE_NAME.test(host) && !privateOrigins.includes(origin)
}

export function checkEndpoint({ url, provider, runOn, headerNames }: AgentSetup, privateOrigins: string[]): Issue[] {
  if (url === null) return []
  const target = new URL(url)
  // The example agent runs inside Forge.
  if (target.origin === EXAMPLE_ORIGIN) return []
  const isExposed = isPublic(target, privateOrigins)
  const hasCredential =
    url.includes(SECRET_MASK) ||
    headerNames.some((name) => !PLAIN_HEADER.test(name)) ||
    [...target.searchParams.keys()].some((name) => SECRET_PARAMETER.test(name))
  return compact<Issue>([
    isExposed &&
      target.protocol === 'http:' && {
        pattern: 'INSECURE_TRANSPORT',
        severity: hasCredential ? 'CRITICAL' : 'HIGH',
        title: 'Call the agent over HTTPS',
        why: `Calls to ${target.host} go unencrypted${hasCredential ? ', with their credentials' : ''}.`,
      },
    // A runner keeps its headers to itself.
    !provider &&
      !runOn &&
      !hasCredential && {
        pattern: 'MISSING_AUTH',
        severity: isExposed ? 'HIGH' : 'INFO',
        title: 'Require a credential',
        why: isExposed
          ? `The public host ${target.host} is called with no credential.`
          : `${target.host} is called with no credential. It is not public, so that matters only if others can reach it.`,
      },
  ])
}

function checkHealthState({ health, version }: AgentFacts): Issue | null {
  if (health?.state === 'HEALTHY') return null
  if (!health || health.state === 'UNKNOWN') {
    if (version.content.runOn) return null
    const why = health
      ? `The newest check could not tell. ${health.detail ?? ''}`
      : `No check of v${version.number} is on record.`
    return { pattern: 'MISSING_HEALTHCHECK', severity: 'LOW', title: "Check the agent's health", why: why.trim() }
  }
  return {
    pattern: 'UNHEALTHY_AGENT',
    severity: health.state === 'UNHEALTHY' ? 'CRITICAL' : 'MEDIUM',
    title: 'Bring the agent back to health',
    why: `Its newest check found it ${health.state.toLowerCase()}. ${health.detail ?? ''}`.trim(),
  }
}

function findHealthFindings(agent: AgentFacts) {
  const { id, number, items } = agent.version
  return compact([checkHealthState(agent)]).map((fault) => ({
    ...fault,
    subjectId: `agent:${agent.id}`,
    whatChanged: number === 1 ? 'Nothing: this is the first version.' : `The active version is now v${number}.`,
    items,
    evidence: [`agent:${agent.id}`, `agent-version:${id}`],
  }))
}

function checkFailingCalls(
  { summary, datasetName, hasLostTexts, callers }: JobFacts,
  thresholds: Thresholds,
): Issue | null {
  const [commonest] = summary.errors
  const share = summary.errored / countFinishedRuns(summary)
  if (!commonest || share < thresholds.failingCallShare) return null
  const { pattern, title } = CAUSES[commonest.errorClass]
  return {
    pattern,
    severity: rateSeverity(share, thresholds),
    title: 'Stop calls from failing',
    why: `${formatCount(summary.errored)} of ${pluralize(countFinishedRuns(summary), 'call')} on ${datasetName} errored (${formatPercent(share)}). ${title} in ${formatCount(commonest.count)} of them.`,
    howToFix: findRecommendation(commonest.errorClass, !hasLostTexts, callers),
  }
}

function checkRateLimitStop({ rateLimitStop: reason, datasetName, hasLostTexts, callers }: JobFacts): Issue | null {
  if (reason === null) return null
  return {
    pattern: 'RATE_LIMITED',
    severity: 'HIGH',
    title: 'Stay under the rate limit',
    why: `A rate limit stopped the job on ${datasetName}. ${reason}`,
    howToFix: findRecommendation('RATE_LIMIT', !hasLostTexts, callers),
  }
}

/** The commonest rate limit, and the agent's commonest other failure, that further attempts overcame. */
function checkRetriedCalls({ summary, datasetName, callers }: JobFacts, thresholds: Thresholds): Issue[] {
  const total = countFinishedRuns(summary)
  const often = (summary.failedAttempts ?? []).filter(({ runs }) => runs / total >= thresholds.mediumShare)
  const limited = often.find(({ cause }) => cause === 'RATE_LIMIT')
  // Where the calls failed for good as well, that is the finding.
  const hidden =
    summary.errored / total < thresholds.failingCallShare &&
    often.find(({ cause, target }) => cause !== 'RATE_LIMIT' && target === 'AGENT')
  return compact([limited, hidden]).map((failed) => ({
    pattern: CAUSES[failed.cause].pattern,
    severity: failed.runs / total >= thresholds.failingCallShare ? 'MEDIUM' : 'LOW',
    title: failed === limited ? 'Stay under the rate limit' : 'Fix the failures that retries hide',
    why: `On ${datasetName}, ${describeFailedAttempts(failed, total)}`,
    howToFix: findRetryRecommendation(failed.cause, callers),
    expectedImprovement: 'Calls get through at the first attempt.',
  }))
}

function checkMissingRetry({ summary, retries, datasetName }: JobFacts): Issue | null {
  const passing = summary.errors.filter(({ errorClass }) => RETRIED_ERRORS.includes(errorClass))
  const calls = passing.reduce((sum, error) => sum + error.count, 0)
  // Where every call failed, the failure is not transient.
  if (retries > 0 || calls === 0 || summary.errored === countFinishedRuns(summary)) return null
  return {
    pattern: 'MISSING_RETRY',
    severity: 'LOW',
    basis: 'SUGGESTED',
    title: 'Allow retries',
    why: `The job on ${datasetName} allowed no retry, and ${pluralize(calls, 'call')} failed in a way that often passes.`,
  }
}

function checkLatency(job: JobFacts, thresholds: Thresholds): Issue | null {
  const { latencyMs } = job.summary
  const overOwn = checkCeiling(job, 'LATENCY', thresholds)
  if (overOwn) return overOwn
  if (!latencyMs || latencyMs.p95 <= thresholds.latencyMs) return null
  const { show } = MEASURE_WORDS.LATENCY
  return {
    pattern: 'HIGH_LATENCY',
    severity: latencyMs.p50 > thresholds.latencyMs ? 'HIGH' : 'MEDIUM',
    title: 'Answer sooner',
    why: `The 95th percentile of latency on ${job.datasetName} is ${show(latencyMs.p95)}, over the ${show(thresholds.latencyMs)} advised. The median is ${show(latencyMs.p50)}.`,
  }
}

function checkFlakyTrials({ summary, datasetName }: JobFacts, thresholds: Thresholds): Issue | null {
  const { trials, scoredItems } = summary
  const share = trials?.flakyItems ? trials.flakyItems / scoredItems : 0
  if (!trials || share === 0 || share < thresholds.flakyShare) return null
  return {
    pattern: 'FLAKY_OUTPUT',
    severity: share >= thresholds.highShare ? 'HIGH' : 'MEDIUM',
    title: 'Steady the flaky items',
    why: `${formatCount(trials.flakyItems)} of ${pluralize(scoredItems, 'item')} on ${datasetName} passed in some trials and not in others.`,
  }
}

function checkFlakyJobs({ flips, datasetName }: RecentJob, thresholds: Thresholds): Issue | null {
  if (!flips?.failing || !flips.swapped || (2 * flips.swapped) / flips.items < thresholds.flakyShare) return null
  return {
    pattern: 'FLAKY_OUTPUT',
    severity: flips.flipped / flips.items >= thresholds.highShare ? 'HIGH' : 'MEDIUM',
    title: 'Steady the flaky items',
    why: `${formatCount(flips.flipped)} of ${pluralize(flips.items, 'item')} on ${datasetName} both passed and failed in ${pluralize(flips.jobIds.length, 'job')} that pinned the same.`,
    evidence: flips.jobIds.map((id) => `evaluation:${id}`),
  }
}

const JOB_CHECKS = [
  checkFailingCalls,
  checkRateLimitStop,
  checkRetriedCalls,
  checkMissingRetry,
  checkLatency,
  checkFlakyTrials,
  checkFlakyJobs,
]

export const adviseAgent = (agent: AgentFacts, thresholds: Thresholds): AdvisorResult => ({
  findings: [
    ...findHealthFindings(agent),
    ...checkSetup(agent, (setup) => checkEndpoint(setup, agent.privateOrigins)),
    ...checkJobs(agent, (job) => compact(JOB_CHECKS.flatMap((check) => check(job, thresholds)))),
  ],
  wouldHelp: agent.jobs.some(({ isInUse }) => isInUse) ? null : RUN_A_JOB,
})

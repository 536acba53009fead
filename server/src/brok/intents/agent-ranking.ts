import { formatList, formatPercent, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { compareJobs } from '../../comparisons/compare.ts'
import { sayOutcome } from '../../diagnosis/investigation/record-statements.ts'
import { say, MAX_LISTED, sayUnknown, compact } from '../../diagnosis/statements.ts'
import { findGradingMismatch } from '../../evaluations/pairing/grading-match.ts'
import { hasAllRuns, parsePins } from '../../evaluations/jobs/pins.ts'
import { passRate } from '../../evaluations/summaries/rates.ts'
import { loadArtifactsInUse, loadArtifactState, type ArtifactHead } from '../../record/states/states.ts'
import { assessJob } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import type { QuestionContext, Intent } from '../intent.ts'
import { NEWEST_FIRST, scopeId } from '../scope/jobs-in-scope.ts'
import { rateConfidence, compareAction, sayEach } from '../explanations/statements.ts'
import { replyIfUncompared } from '../explanations/erased-texts.ts'

interface Entry {
  name: string
  dataset: string
  job: EvaluationJob
  rate: number
}

/** The jobs that decide the agents' states, so a candidate version's job does not count. Newest first. */
async function loadRankingEntries({ ctx, artifact }: QuestionContext, agents: ArtifactHead[]): Promise<Entry[]> {
  const states = await Promise.all(agents.map(async (agent) => ({ agent, ...(await loadArtifactState(ctx, agent)) })))
  const named = new Map(
    states.flatMap(({ agent, decidingJobs }) =>
      decidingJobs
        .filter(({ datasetId }) => !artifact || datasetId === artifact.id)
        .map(({ job, datasetName }) => [job.id, { name: agent.name, dataset: datasetName }] as const),
    ),
  )
  const jobs = await ctx.db.evaluationJob.findMany({ where: { id: { in: [...named.keys()] } }, orderBy: NEWEST_FIRST })
  return jobs.filter(hasAllRuns).flatMap((job) => {
    const [names, rate] = [named.get(job.id), passRate(job)]
    return names && rate !== null ? { ...names, job, rate } : []
  })
}

const areAlike = ({ job: a }: Entry, { job: b }: Entry) =>
  a.datasetVersionId === b.datasetVersionId && !findGradingMismatch(parsePins(a).profile, parsePins(b).profile)

/** The sets of two or more that ran the same items under the same metrics, the largest first. */
function groupComparable(entries: Entry[]) {
  const groups: Entry[][] = []
  for (const entry of entries) {
    const group = groups.find(([first]) => first && areAlike(first, entry))
    if (group) group.push(entry)
    else groups.push([entry])
  }
  return groups.filter(({ length }) => length > 1).sort((a, b) => b.length - a.length)
}

const formatNames = (entries: Entry[]) =>
  entries.length > MAX_LISTED ? pluralize(entries.length, 'other') : formatList(entries.map(({ name }) => name))

export const agentRanking: Intent = {
  cues: [[6.4, ['best', 'worst'], 'agent', '!window', '!version']],
  allows: ['fail', 'who', 'agents', 'evaluation', 'score', 'status'],
  takes: ['dataset'],
  ignoresLastTurn: true,
  async answer(asked) {
    const { ctx, project, artifact, question } = asked
    const [id, agents] = [scopeId(asked), await loadArtifactsInUse(ctx, project.id, ['AGENT'])]
    const [contest = [], ...elsewhere] = groupComparable(await loadRankingEntries(asked, agents))
    const isOfWorst = question.features.has('worst') && !question.features.has('best')
    const ranked = contest.toSorted((a, b) => (isOfWorst ? a.rate - b.rate : b.rate - a.rate))
    const [first, ...rest] = ranked
    if (!first)
      return {
        state: 'UNKNOWN',
        headline: `The agents cannot be compared: no two have run ${artifact?.name ?? 'one dataset'} in the same version and with the same metrics.`,
        steps: [
          sayUnknown(`The project has ${pluralize(agents.length, 'agent')} in use. Only what is live counts.`, id),
        ],
        actions: [{ text: 'Run the agents on one dataset.', id }],
        next: ['SYSTEM_STATE', 'RISK_RANKING'],
      }

    const comparisons = await Promise.all(
      rest.map(({ job }) => (isOfWorst ? compareJobs(ctx, job, first.job) : compareJobs(ctx, first.job, job))),
    )
    const uncompared = replyIfUncompared(comparisons, `which agent is ${isOfWorst ? 'worst' : 'best'}`)
    if (uncompared) return uncompared
    const tied = rest.filter((_, index) => comparisons[index]?.verdict !== 'REGRESSED')
    const [end, rate] = [isOfWorst ? 'worst' : 'best', formatPercent(first.rate)]
    const standing =
      tied.length > 0
        ? `no agent is clearly ${end}: ${first.name}, at ${rate}, cannot be told apart from ${formatNames(tied)}`
        : `${first.name} is the ${end} of ${pluralize(ranked.length, 'agent')}, with a pass rate of ${rate}`
    const left = agents.length - ranked.length
    const unranked = left > 0 ? ` ${pluralize(left, 'other agent')} cannot be compared with these.` : ''
    const told = await sayEach(ranked, id, async ({ job }) => sayOutcome(job, await loadJobTitle(ctx, job.id)))
    const datasets = [...new Set(elsewhere.flat().map(({ dataset }) => dataset))].filter(
      (name) => name !== first.dataset,
    )
    const otherDatasets = formatList(datasets.slice(0, MAX_LISTED), 'or')
    return {
      state: tied.length > 0 ? 'UNKNOWN' : assessJob(first.job).state,
      headline: `On ${first.dataset}, ${standing}.${unranked}`,
      steps: compact([
        ...told,
        say('What is live was compared item by item, among jobs with the same items and metrics.', id),
        datasets.length > 0 && say(`The order may differ on another dataset, such as ${otherDatasets}.`, id),
      ]),
      actions: comparisons.slice(0, 1).map(compareAction),
      confidence: rateConfidence(comparisons.slice(0, 1)),
      next: ['RISK_RANKING', 'SYSTEM_STATE'],
    }
  },
}

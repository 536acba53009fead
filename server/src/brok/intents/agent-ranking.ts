import { listed, percent, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { compare } from '../../comparisons/compare.ts'
import { tellOutcome } from '../../diagnosis/investigation/telling.ts'
import { derived, MOST_TOLD, unknown } from '../../diagnosis/statements.ts'
import { mismatchOf } from '../../evaluations/grading-match.ts'
import { isWhole, pinsOf } from '../../evaluations/pins.ts'
import { passRate } from '../../evaluations/rates.ts'
import { artifactsInUse, type ArtifactHead } from '../../record/in-use.ts'
import { assessJob } from '../../record/job-state.ts'
import { jobTitle } from '../../record/references.ts'
import { artifactState } from '../../record/states.ts'
import type { Asked, Intent } from '../intent.ts'
import { NEWEST_FIRST, scopeId } from '../jobs-in-scope.ts'
import { andMore, confidenceIn, openComparison } from '../tell.ts'
import { tellUncompared } from '../texts-gone.ts'

interface Entry {
  name: string
  dataset: string
  job: EvaluationJob
  rate: number
}

/** The jobs that decide the agents' states, so a candidate version's job does not count. Newest first. */
async function entriesOf({ ctx, artifact }: Asked, agents: ArtifactHead[]): Promise<Entry[]> {
  const states = await Promise.all(agents.map(async (agent) => ({ agent, ...(await artifactState(ctx, agent)) })))
  const named = new Map(
    states.flatMap(({ agent, witnesses }) =>
      witnesses
        .filter(({ datasetId }) => !artifact || datasetId === artifact.id)
        .map(({ job, datasetName }) => [job.id, { name: agent.name, dataset: datasetName }] as const),
    ),
  )
  const jobs = await ctx.db.evaluationJob.findMany({ where: { id: { in: [...named.keys()] } }, orderBy: NEWEST_FIRST })
  return jobs.filter(isWhole).flatMap((job) => {
    const [names, rate] = [named.get(job.id), passRate(job)]
    return names && rate !== null ? { ...names, job, rate } : []
  })
}

const areAlike = ({ job: a }: Entry, { job: b }: Entry) =>
  a.datasetVersionId === b.datasetVersionId && !mismatchOf(pinsOf(a).profile, pinsOf(b).profile)

/** The sets of two or more that ran the same items under the same metrics, the largest first. */
function contestsAmong(entries: Entry[]) {
  const groups: Entry[][] = []
  for (const entry of entries) {
    const group = groups.find(([first]) => first && areAlike(first, entry))
    if (group) group.push(entry)
    else groups.push([entry])
  }
  return groups.filter(({ length }) => length > 1).sort((a, b) => b.length - a.length)
}

const namesOf = (entries: Entry[]) =>
  entries.length > MOST_TOLD ? plural(entries.length, 'other') : listed(entries.map(({ name }) => name))

export const agentRanking: Intent = {
  cues: [
    [6.4, 'best', 'agent', '!window', '!version'],
    [6.4, 'worst', 'agent', '!window', '!version'],
  ],
  allows: ['fail', 'who', 'agents', 'evaluation', 'score', 'status'],
  takes: ['dataset'],
  ignoresLastTurn: true,
  async answer(asked) {
    const { ctx, project, artifact, question } = asked
    const [id, agents] = [scopeId(asked), await artifactsInUse(ctx, project.id, ['AGENT'])]
    const [contest = [], ...elsewhere] = contestsAmong(await entriesOf(asked, agents))
    const isOfWorst = question.features.has('worst') && !question.features.has('best')
    const ranked = contest.toSorted((a, b) => (isOfWorst ? a.rate - b.rate : b.rate - a.rate))
    const [first, ...rest] = ranked
    if (!first)
      return {
        state: 'UNKNOWN',
        headline: `The agents cannot be compared: no two have run ${artifact?.name ?? 'one dataset'} in the same version and with the same metrics.`,
        steps: [unknown(`The project has ${plural(agents.length, 'agent')} in use. Only what is live counts.`, id)],
        actions: [{ text: 'Run the agents on one dataset.', id }],
        next: ['SYSTEM_STATE', 'RISK_RANKING'],
      }

    const comparisons = await Promise.all(
      rest.map(({ job }) => (isOfWorst ? compare(ctx, job, first.job) : compare(ctx, first.job, job))),
    )
    const uncompared = tellUncompared(comparisons, `which agent is ${isOfWorst ? 'worst' : 'best'}`)
    if (uncompared) return uncompared
    const tied = rest.filter((_, index) => comparisons[index]?.verdict !== 'REGRESSED')
    const [end, rate] = [isOfWorst ? 'worst' : 'best', percent(first.rate)]
    const standing =
      tied.length > 0
        ? `no agent is clearly ${end}: ${first.name}, at ${rate}, cannot be told apart from ${namesOf(tied)}`
        : `${first.name} is the ${end} of ${plural(ranked.length, 'agent')}, with a pass rate of ${rate}`
    const left = agents.length - ranked.length
    const unranked = left > 0 ? ` ${plural(left, 'other agent')} cannot be compared with these.` : ''
    const told = await Promise.all(
      ranked.slice(0, MOST_TOLD).map(async ({ job }) => tellOutcome(job, await jobTitle(ctx, job.id))),
    )
    const datasets = [...new Set(elsewhere.flat().map(({ dataset }) => dataset))].filter(
      (name) => name !== first.dataset,
    )
    return {
      state: tied.length > 0 ? 'UNKNOWN' : assessJob(first.job).state,
      headline: `On ${first.dataset}, ${standing}.${unranked}`,
      steps: [
        ...told,
        ...andMore(ranked.length, told.length, id),
        derived('What is live was compared item by item, among jobs with the same items and metrics.', id),
        ...(datasets.length > 0
          ? [
              derived(
                `The order may differ on another dataset, such as ${listed(datasets.slice(0, MOST_TOLD), 'or')}.`,
                id,
              ),
            ]
          : []),
      ],
      actions: comparisons.slice(0, 1).map(openComparison),
      confidence: confidenceIn(comparisons.slice(0, 1)),
      next: ['RISK_RANKING', 'SYSTEM_STATE'],
    }
  },
}

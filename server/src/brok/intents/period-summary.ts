import { capitalized, count, plural } from '@broks-forge/sdk/format'
import { gateFindings } from '../../comparisons/gate.ts'
import { tellDecision } from '../../diagnosis/investigation/telling.ts'
import { derived, MOST_TOLD, timeOf } from '../../diagnosis/statements.ts'
import { loadDecisions } from '../../record/decisions.ts'
import { assessJob } from '../../record/job-state.ts'
import { loadJobHead } from '../../record/judged-jobs.ts'
import { jobTitle } from '../../record/references.ts'
import { byGravity } from '../../record/vocabulary.ts'
import { visibleArtifacts } from '../../versions/artifacts.ts'
import type { Asked, Intent } from '../intent.ts'
import { jobIdsIn, scopeId } from '../jobs-in-scope.ts'
import { lastDays, type TimeWindow } from '../language/time-window.ts'
import { andMore, investigate } from '../tell.ts'

/** Newest first. An agent's include those on its prompts. An artifact's first version becomes active by itself, which is no news. */
async function decisionsIn({ ctx, project, artifact }: Asked, { from, to }: TimeWindow) {
  const itsPrompts =
    artifact?.kind === 'AGENT' ? [{ versions: { some: { jobsAsPrompt: { some: { agentId: artifact.id } } } } }] : []
  const named = artifact ? { OR: [{ id: artifact.id }, ...itsPrompts] } : {}
  const where = {
    artifact: { AND: [visibleArtifacts(ctx), named], projectId: project.id },
    createdAt: { gte: from, lte: to },
    number: { gt: 1 },
  }
  const [moves, total] = await Promise.all([
    ctx.db.pointerMove.findMany({ where, include: { artifact: true }, orderBy: { id: 'desc' }, take: MOST_TOLD }),
    ctx.db.pointerMove.count({ where }),
  ])
  const decisions = await Promise.all(
    moves.map(async (move) =>
      (await loadDecisions(ctx, move.artifactId))
        .filter(({ id }) => id === move.id)
        .map((decision) => ({ decision, artifact: move.artifact })),
    ),
  )
  return { total, newest: decisions.flat() }
}

export const periodSummary: Intent = {
  cues: [
    [5.6, 'jobs', 'fail', '!fault'],
    [5.3, 'happen', 'window', '!why', '!before'],
    [4.3, 'howMany', 'evaluation', 'window', '!pass', '!fault'],
    [4, 'window', 'status', '!named'],
    [3.9, 'window', 'how', '!named'],
    [3.3, 'happen', '!named', '!why', '!stranger', '!it', '!job'],
    [2.6, 'window', 'explain'],
    [5.3, 'jobs', 'window'],
    [4.6, 'all', 'fail', 'window', '!why', '!fault'],
    [4.7, 'change', 'window', '!why', '!version'],
  ],
  allows: ['howMany'],
  takes: ['agent', 'prompt', 'dataset'],
  ignoresLastTurn: true,
  async answer(asked) {
    const { ctx, question, artifact } = asked
    const window = question.window ?? lastDays(7, asked.now)
    const [jobs, decisions] = await Promise.all([
      jobIdsIn({ ...asked, question: { ...question, window } }).then((ids) =>
        Promise.all(ids.map((id) => loadJobHead(ctx, id))),
      ),
      decisionsIn(asked, window),
    ])
    const assessed = jobs.map((job) => ({ job, ...assessJob(job) }))
    const troubled = assessed.filter(({ isTroubled }) => isTroubled)
    const regressed = troubled.filter(({ job }) => gateFindings(job)?.verdict === 'REGRESSED').length
    const trouble = await Promise.all(
      troubled
        .slice(0, MOST_TOLD)
        .map(async ({ job, reason }) => derived(`${await jobTitle(ctx, job.id)}: ${reason}`, `evaluation:${job.id}`)),
    )
    const id = scopeId(asked)
    const ran = `${plural(jobs.length, 'job')} ended${troubled.length > 0 ? `, ${count(troubled.length)} troubled${regressed > 0 ? ` (${count(regressed)} regressed)` : ''}` : ''}`
    const when = capitalized(window.words)
    return {
      state: assessed.filter(({ state }) => state !== 'UNKNOWN').sort(byGravity)[0]?.state ?? 'UNKNOWN',
      headline: `${when}${artifact ? `, for ${artifact.name}` : ''}: ${ran}, and ${plural(decisions.total, 'decision')} ${decisions.total === 1 ? 'was' : 'were'} made.`,
      steps: [
        derived(
          `From ${timeOf(window.from)} to ${timeOf(window.to)}, ${count(assessed.filter(({ state }) => state === 'HEALTHY').length)} of ${plural(jobs.length, 'job')} ended healthy.`,
          id,
        ),
        ...trouble,
        ...andMore(troubled.length, trouble.length, id),
        ...decisions.newest.map((each) => tellDecision(each.artifact.name, each.decision)),
        ...andMore(decisions.total, decisions.newest.length, id),
      ],
      actions: troubled.slice(0, 1).map(({ job }) => investigate(job.id)),
      next: ['INVESTIGATIONS_INCOMPLETE', 'SYSTEM_STATE'],
    }
  },
}

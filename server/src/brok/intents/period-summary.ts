import { capitalize, formatCount, pluralize } from '@broks-forge/sdk/format'
import { computeGateFindings } from '../../comparisons/gate/gate.ts'
import { sayDecision } from '../../diagnosis/investigation/record-statements.ts'
import { say, MAX_LISTED, formatIsoMinute } from '../../diagnosis/statements.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { assessJob } from '../../record/states/job-state.ts'
import { loadJobHead } from '../../record/job-heads.ts'
import { byWorstState } from '../../record/vocabulary.ts'
import { visibleArtifacts } from '../../versions/artifacts.ts'
import type { QuestionContext, Intent } from '../intent.ts'
import { loadScopeJobIds, sayPartsLeftOut, scopeId } from '../scope/jobs-in-scope.ts'
import { lastDays, type TimeWindow } from '../language/time-window.ts'
import { sayRest, investigateAction, sayEach, sayOfJob } from '../explanations/statements.ts'

/** Newest first. An agent's include those on its prompts. An artifact's first version becomes active by itself, which is no news. */
async function loadWindowDecisions({ ctx, project, artifact }: QuestionContext, { from, to }: TimeWindow) {
  const itsPrompts =
    artifact?.kind === 'AGENT' ? [{ versions: { some: { jobsAsPrompt: { some: { agentId: artifact.id } } } } }] : []
  const named = artifact ? { OR: [{ id: artifact.id }, ...itsPrompts] } : {}
  const where = {
    artifact: { AND: [visibleArtifacts(ctx), named], projectId: project.id },
    createdAt: { gte: from, lte: to },
    number: { gt: 1 },
  }
  const [moves, total] = await Promise.all([
    ctx.db.pointerMove.findMany({ where, include: { artifact: true }, orderBy: { id: 'desc' }, take: MAX_LISTED }),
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
    const [jobs, decisions, parts] = await Promise.all([
      loadScopeJobIds({ ...asked, question: { ...question, window } }).then((ids) =>
        Promise.all(ids.map((id) => loadJobHead(ctx, id))),
      ),
      loadWindowDecisions(asked, window),
      sayPartsLeftOut({ ...asked, question: { ...question, window } }),
    ])
    const assessed = jobs.map((job) => ({ job, ...assessJob(job) }))
    const troubled = assessed.filter(({ isTroubled }) => isTroubled)
    const regressed = troubled.filter(({ job }) => computeGateFindings(job)?.verdict === 'REGRESSED').length
    const id = scopeId(asked)
    const trouble = await sayEach(troubled, id, ({ job, reason }) => sayOfJob(ctx, job, `: ${reason}`))
    const ran = `${pluralize(jobs.length, 'job')} ended${troubled.length > 0 ? `, ${formatCount(troubled.length)} troubled${regressed > 0 ? ` (${formatCount(regressed)} regressed)` : ''}` : ''}`
    const when = capitalize(window.words)
    return {
      state: assessed.filter(({ state }) => state !== 'UNKNOWN').sort(byWorstState)[0]?.state ?? 'UNKNOWN',
      headline: `${when}${artifact ? `, for ${artifact.name}` : ''}: ${ran}, and ${pluralize(decisions.total, 'decision')} ${decisions.total === 1 ? 'was' : 'were'} made.`,
      steps: [
        say(
          `From ${formatIsoMinute(window.from)} to ${formatIsoMinute(window.to)}, ${formatCount(assessed.filter(({ state }) => state === 'HEALTHY').length)} of ${pluralize(jobs.length, 'job')} ended healthy.`,
          id,
        ),
        ...trouble,
        ...parts,
        ...decisions.newest.map((each) => sayDecision(each.artifact.name, each.decision)),
        ...sayRest(decisions.total, decisions.newest.length, id),
      ],
      actions: troubled.slice(0, 1).map(({ job }) => investigateAction(job.id)),
      next: ['INVESTIGATIONS_INCOMPLETE', 'SYSTEM_STATE'],
    }
  },
}

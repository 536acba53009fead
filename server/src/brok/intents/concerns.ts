// What needs attention: the biggest risk, what to do next, and how everything stands.
import { pluralize } from '@broks-forge/sdk/format'
import { say, MAX_LISTED } from '../../diagnosis/statements.ts'
import { loadAttention, loadConcerns, type Concern } from '../../record/states/attention.ts'
import { isInUse } from '../../record/states/states.ts'
import { loadAdvice } from '../../diagnosis/advisor/advice.ts'
import { loadReferenceTitle } from '../../record/references.ts'
import { visibleJobs } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import type { QuestionContext, Intent } from '../intent.ts'
import { scopeId } from '../scope/jobs-in-scope.ts'
import { sayRest, investigateAction, sayEach, sayRecommendation } from '../explanations/statements.ts'

const sayConcern = async (ctx: Context, { id, reason, job }: Concern) =>
  say(`${await loadReferenceTitle(ctx, id)}: ${reason}`, id, job && `evaluation:${job.id}`)

const concernAction = ({ id, job }: Concern) => (job ? investigateAction(job.id) : { text: 'Open the agent.', id })

/** Those of the named agent, or of them all. */
async function loadScopeConcerns({ ctx, project, artifact }: QuestionContext) {
  if (!artifact) return loadAttention(ctx, project.id)
  const concerns = await loadConcerns(ctx, artifact.kind === 'AGENT' && isInUse(artifact) ? [artifact] : [])
  const state = concerns[0]?.state ?? (artifact.status === 'ACTIVE' ? 'HEALTHY' : 'UNKNOWN')
  const headline = `${artifact.name} ${concerns.length > 0 ? 'needs attention' : 'has no open concern'}.`
  return { state, concerns, headline }
}

export const riskRanking: Intent = {
  cues: [
    [5.9, 'risk', 'which', '!promote', '!rollback'],
    [5.1, 'risk', 'which', '!version', '!named', '!should'],
    [5.1, 'risk', '!promote', '!rollback', '!stranger'],
    [5.05, 'healthCheck', 'fail'],
  ],
  allows: ['agents', 'best', 'next', 'should', 'where', 'live', 'worst'],
  takes: ['agent'],
  ignoresLastTurn: true,
  async answer(asked) {
    const { state, headline, concerns } = await loadScopeConcerns(asked)
    const [id, [top]] = [scopeId(asked), concerns]
    const steps = await sayEach(concerns, id, (concern) => sayConcern(asked.ctx, concern))
    return {
      state,
      headline: steps[0] ? `The biggest risk is ${steps[0].text}` : `No risk is on record. ${headline}`,
      steps: [say(`${headline} Failing agents rank first, then active ones that nothing has measured.`, id), ...steps],
      actions: top ? [concernAction(top)] : [],
      next: ['NEXT_WORK', 'DECISIONS_UNSUPPORTED'],
    }
  },
}

export const nextWork: Intent = {
  cues: [
    [6.05, 'next', 'should', '!promote', '!rollback', '!why'],
    [5.5, 'next', 'which', '!promote', '!rollback', '!why', '!past'],
    [4.4, 'next', '!promote', '!rollback', '!why', '!past', '!stranger'],
  ],
  allows: ['best', 'agents', 'where'],
  takes: ['agent'],
  ignoresLastTurn: true,
  async answer(asked) {
    const { ctx, project, artifact } = asked
    const { state, headline, concerns } = await loadScopeConcerns(asked)
    const first = concerns.slice(0, MAX_LISTED)
    // Advice comes after every concern, so a full list of those leaves it no room.
    const advice =
      first.length < MAX_LISTED
        ? await loadAdvice(ctx, { projectId: project.id, ...(artifact && { agent: artifact }) })
        : null
    const worthDoing = (advice?.recommendations ?? []).filter(({ severity }) => severity !== 'INFO')
    const advised = worthDoing.slice(0, MAX_LISTED - first.length)
    const work = await Promise.all([
      ...first.map((concern) => sayConcern(ctx, concern)),
      ...advised.map((each) => sayRecommendation(ctx, each, ...each.evidence.slice(0, 1))),
    ])
    const [id, [top]] = [scopeId(asked), first]
    return {
      state: state === 'HEALTHY' && advised.length > 0 ? 'ATTENTION' : state,
      headline: work[0] ? `Start with ${work[0].text}` : `Nothing is waiting. ${headline}`,
      steps: [
        say("Agents that are failing or unmeasured come first, then the advisors' recommendations.", id),
        ...work,
        ...sayRest(concerns.length + worthDoing.length, work.length, id),
      ],
      actions: [...(top ? [concernAction(top)] : []), { text: 'Open the advisor.', id, view: 'advisor' }],
      next: ['RISK_RANKING', 'INVESTIGATIONS_INCOMPLETE'],
    }
  },
}

export const systemState: Intent = {
  cues: [
    [4.6, 'stuck', '!named'],
    [3.8, 'status', '!named', '!stranger', '!job', '!version'],
    [4.6, 'all', 'fail', '!why', '!window', '!evaluation', '!fault'],
    [3.1, 'fail', 'which', '!past', '!named', '!it', '!version', '!window', '!evaluation', '!fault', '!stranger'],
  ],
  allows: ['pass', 'howMany', 'healthCheck', 'agents', 'live', 'fixed'],
  takes: [],
  async answer({ ctx, project, question }) {
    const id = `project:${project.id}`
    const [{ state, headline, concerns }, active] = await Promise.all([
      loadAttention(ctx, project.id),
      ctx.db.evaluationJob.count({
        where: { ...visibleJobs(ctx), projectId: project.id, status: { in: ['PENDING', 'RUNNING'] } },
      }),
    ])
    const steps = await Promise.all(concerns.slice(0, 3).map((concern) => sayConcern(ctx, concern)))
    const running =
      active > 0 ? `${pluralize(active, 'job')} ${active === 1 ? 'is' : 'are'} under way.` : 'No job is under way.'
    return {
      state,
      headline: question.features.has('stuck') ? `${running} ${headline}` : headline,
      steps: [...steps, ...sayRest(concerns.length, steps.length, id), say(running, id)],
      actions: [{ text: 'Open the overview.', id }],
      next: ['RISK_RANKING', 'PERIOD_SUMMARY', 'NEXT_WORK'],
    }
  },
}

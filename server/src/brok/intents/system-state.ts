import { plural } from '@broks-forge/sdk/format'
import { derived } from '../../diagnosis/statements.ts'
import { visibleJobs } from '../../evaluations/jobs.ts'
import { attentionIn } from '../../record/attention.ts'
import type { Intent } from '../intent.ts'
import { andMore, tellConcern } from '../tell.ts'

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
      attentionIn(ctx, project.id),
      ctx.db.evaluationJob.count({
        where: { ...visibleJobs(ctx), projectId: project.id, status: { in: ['PENDING', 'RUNNING'] } },
      }),
    ])
    const steps = await Promise.all(concerns.slice(0, 3).map((concern) => tellConcern(ctx, concern)))
    const running =
      active > 0 ? `${plural(active, 'job')} ${active === 1 ? 'is' : 'are'} under way.` : 'No job is under way.'
    return {
      state,
      headline: question.features.has('stuck') ? `${running} ${headline}` : headline,
      steps: [...steps, ...andMore(concerns.length, steps.length, id), derived(running, id)],
      actions: [{ text: 'Open the overview.', id }],
      next: ['RISK_RANKING', 'PERIOD_SUMMARY', 'NEXT_WORK'],
    }
  },
}

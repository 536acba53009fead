import { pluralize } from '@broks-forge/sdk/format'
import { derivedStatement } from '../../diagnosis/statements.ts'
import { visibleJobs } from '../../evaluations/jobs/jobs.ts'
import { loadAttention } from '../../record/states/attention.ts'
import type { Intent } from '../intent.ts'
import { andMoreStatement, concernStatement } from '../explanations/statements.ts'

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
    const steps = await Promise.all(concerns.slice(0, 3).map((concern) => concernStatement(ctx, concern)))
    const running =
      active > 0 ? `${pluralize(active, 'job')} ${active === 1 ? 'is' : 'are'} under way.` : 'No job is under way.'
    return {
      state,
      headline: question.features.has('stuck') ? `${running} ${headline}` : headline,
      steps: [...steps, ...andMoreStatement(concerns.length, steps.length, id), derivedStatement(running, id)],
      actions: [{ text: 'Open the overview.', id }],
      next: ['RISK_RANKING', 'PERIOD_SUMMARY', 'NEXT_WORK'],
    }
  },
}

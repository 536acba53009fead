import { derived, quoted } from '../../diagnosis/statements.ts'
import { count, plural } from '../../platform/text.ts'
import { claimOf } from '../../record/claims.ts'
import { loadDecisions } from '../../record/decisions.ts'
import { movesPointer } from '../../record/derive-decisions.ts'
import { visibleArtifacts } from '../../versions/artifacts.ts'
import { artifactId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { scopeId } from '../jobs-in-scope.ts'
import { andMore, investigate, MOST_TOLD } from '../tell.ts'

export const knowledgeContradictions: Intent = {
  cues: [
    [7.2, 'contradict', 'know'],
    [7.2, 'contradict', 'evidence'],
    [7.1, 'contradict', 'decision'],
    [7.1, 'contradict', 'evaluation'],
    [5.2, 'contradict', '!stranger'],
  ],
  takes: ['agent', 'prompt'],
  async answer(asked) {
    const { ctx, project, artifact } = asked
    const where = { ...visibleArtifacts(ctx), projectId: project.id, status: 'ACTIVE', deletedAt: null } as const
    const artifacts = artifact
      ? [artifact]
      : await ctx.db.artifact.findMany({
          where: { ...where, kind: { in: ['AGENT', 'PROMPT'] } },
          orderBy: { id: 'desc' },
        })
    const measured = (await Promise.all(artifacts.map((each) => claimOf(ctx, each)))).filter(
      ({ standing }) => standing !== 'UNMEASURED',
    )
    const contradicted = measured.filter(({ standing }) => standing === 'CONTRADICTED')
    const steps = await Promise.all(
      contradicted.slice(0, MOST_TOLD).map(async ({ artifact: chosen, version, assessment }) => {
        const decision = (await loadDecisions(ctx, chosen.id)).findLast(movesPointer)
        const why = decision?.rationale ? ` for ${quoted(decision.rationale)}` : ''
        const [worst] = assessment.witnesses
        return derived(
          `${chosen.name} v${version.number} was chosen${why}, and is failing. ${assessment.reason}`,
          `claim:${artifactId(chosen)}`,
          decision?.publicId,
          worst && `evidence:evaluation:${worst.job.id}`,
        )
      }),
    )
    const all = `${plural(measured.length, 'active version')} that jobs have measured`
    return {
      state: contradicted.length > 0 ? 'FAILED' : measured.length > 0 ? 'HEALTHY' : 'UNKNOWN',
      headline:
        measured.length === 0
          ? 'No active version has been measured, so nothing can be contradicted.'
          : `The evidence contradicts ${contradicted.length > 0 ? count(contradicted.length) : 'none'} of the ${all}.`,
      steps: [
        ...steps,
        ...andMore(contradicted.length, steps.length, scopeId(asked)),
        derived('Each was set against its newest job on every dataset.', scopeId(asked)),
      ],
      actions: contradicted
        .slice(0, 1)
        .flatMap(({ assessment }) => assessment.witnesses.slice(0, 1).map(({ job }) => investigate(job.id))),
      next: ['DECISIONS_UNSUPPORTED', 'RISK_RANKING'],
    }
  },
}

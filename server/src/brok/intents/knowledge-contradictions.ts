import { count, plural } from '@broks-forge/sdk/format'
import { derived, MOST_TOLD, quoted } from '../../diagnosis/statements.ts'
import { loadDecisions } from '../../record/decisions.ts'
import { standingOf } from '../../record/derive-claim.ts'
import { choicesAmong } from '../../record/derive-decisions.ts'
import { artifactsInUse } from '../../record/in-use.ts'
import { activeVersionOf, artifactState } from '../../record/states.ts'
import { artifactId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { scopeId } from '../jobs-in-scope.ts'
import { andMore, investigate } from '../tell.ts'

export const knowledgeContradictions: Intent = {
  cues: [
    [7.2, 'contradict', 'know'],
    [7.2, 'contradict', 'evidence'],
    [7.1, 'contradict', 'decision'],
    [7.1, 'contradict', 'evaluation'],
    [5.2, 'contradict', '!stranger'],
  ],
  allows: ['where', 'chose'],
  takes: ['agent', 'prompt'],
  async answer(asked) {
    const { ctx, project, artifact } = asked
    const artifacts = artifact ? [artifact] : await artifactsInUse(ctx, project.id, ['AGENT', 'PROMPT'])
    const all = await Promise.all(
      artifacts.map(async (chosen) => {
        const assessment = await artifactState(ctx, chosen)
        return { chosen, assessment, standing: standingOf(assessment) }
      }),
    )
    const measured = all.filter(({ standing }) => standing !== 'UNMEASURED')
    const contradicted = measured.filter(({ standing }) => standing === 'CONTRADICTED')
    const steps = await Promise.all(
      contradicted.slice(0, MOST_TOLD).map(async ({ chosen, assessment }) => {
        const [version, decisions] = await Promise.all([activeVersionOf(ctx, chosen), loadDecisions(ctx, chosen.id)])
        const decision = choicesAmong(decisions).at(-1)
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
    const among = `${plural(measured.length, 'active version')} that jobs have measured`
    return {
      state: contradicted.length > 0 ? 'FAILED' : measured.length > 0 ? 'HEALTHY' : 'UNKNOWN',
      headline:
        measured.length === 0
          ? 'No active version has been measured, so nothing can be contradicted.'
          : `The evidence contradicts ${contradicted.length > 0 ? count(contradicted.length) : 'none'} of the ${among}.`,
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

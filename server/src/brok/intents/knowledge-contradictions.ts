import { formatCount, pluralize } from '@broks-forge/sdk/format'
import { derivedStatement, MAX_LISTED, quoteVerbatim } from '../../diagnosis/statements.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { deriveStanding } from '../../record/claims/derive-claim.ts'
import { filterVersionChoices } from '../../record/decisions/derive-decisions.ts'
import { loadArtifactsInUse } from '../../record/states/in-use.ts'
import { loadActiveArtifactVersion, loadArtifactState } from '../../record/states/states.ts'
import { artifactId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { scopeId } from '../scope/jobs-in-scope.ts'
import { andMoreStatement, investigateAction } from '../explanations/statements.ts'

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
    const artifacts = artifact ? [artifact] : await loadArtifactsInUse(ctx, project.id, ['AGENT', 'PROMPT'])
    const all = await Promise.all(
      artifacts.map(async (chosen) => {
        const assessment = await loadArtifactState(ctx, chosen)
        return { chosen, assessment, standing: deriveStanding(assessment) }
      }),
    )
    const measured = all.filter(({ standing }) => standing !== 'UNMEASURED')
    const contradicted = measured.filter(({ standing }) => standing === 'CONTRADICTED')
    const steps = await Promise.all(
      contradicted.slice(0, MAX_LISTED).map(async ({ chosen, assessment }) => {
        const [version, decisions] = await Promise.all([
          loadActiveArtifactVersion(ctx, chosen),
          loadDecisions(ctx, chosen.id),
        ])
        const decision = filterVersionChoices(decisions).at(-1)
        const why = decision?.rationale ? ` for ${quoteVerbatim(decision.rationale)}` : ''
        const [worst] = assessment.decidingJobs
        return derivedStatement(
          `${chosen.name} v${version.number} was chosen${why}, and is failing. ${assessment.reason}`,
          `claim:${artifactId(chosen)}`,
          decision?.publicId,
          worst && `evidence:evaluation:${worst.job.id}`,
        )
      }),
    )
    const among = `${pluralize(measured.length, 'active version')} that jobs have measured`
    return {
      state: contradicted.length > 0 ? 'FAILED' : measured.length > 0 ? 'HEALTHY' : 'UNKNOWN',
      headline:
        measured.length === 0
          ? 'No active version has been measured, so nothing can be contradicted.'
          : `The evidence contradicts ${contradicted.length > 0 ? formatCount(contradicted.length) : 'none'} of the ${among}.`,
      steps: [
        ...steps,
        ...andMoreStatement(contradicted.length, steps.length, scopeId(asked)),
        derivedStatement('Each was set against its newest job on every dataset.', scopeId(asked)),
      ],
      actions: contradicted
        .slice(0, 1)
        .flatMap(({ assessment }) => assessment.decidingJobs.slice(0, 1).map(({ job }) => investigateAction(job.id))),
      next: ['DECISIONS_UNSUPPORTED', 'RISK_RANKING'],
    }
  },
}

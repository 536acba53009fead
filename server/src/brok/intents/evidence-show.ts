import { pluralize } from '@broks-forge/sdk/format'
import { MAX_LISTED } from '../../diagnosis/statements.ts'
import { hasClaim } from '../../record/claims/claims.ts'
import { deriveClaim } from '../../record/claims/derive-claim.ts'
import { listEvidence } from '../../record/states/evidence.ts'
import { loadActiveVersion, loadVersionState } from '../../record/states/states.ts'
import { versionId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { sayRest, sayEvidence, sayState } from '../explanations/statements.ts'

export const evidenceShow: Intent = {
  cues: [
    [5.4, 'evidence', ['named', 'version'], '!without', '!decision'],
    [3.9, 'evidence', ['it', 'which'], '!without'],
  ],
  allows: ['figures', 'evaluation', 'live'],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer({ ctx, artifact, version: named }) {
    const version = named ?? (await loadActiveVersion(ctx, artifact))
    const page = listEvidence(ctx, version.id, { first: MAX_LISTED })
    const [assessment, { nodes }, total] = await Promise.all([
      loadVersionState(ctx, version),
      page.rows(),
      page.totalCount(),
    ])
    const [name, id] = [`${artifact.name} v${version.number}`, versionId(version)]
    const claim = deriveClaim('It', assessment)
    const isSubject = hasClaim(artifact)
    return {
      state: total === 0 ? 'UNKNOWN' : assessment.state,
      headline:
        total === 0
          ? `No job has run ${name}.`
          : `${pluralize(total, 'job')} ran ${name}. ${isSubject && claim.confidence ? claim.statement : assessment.reason}`,
      steps: [
        sayState(artifact.name, version, assessment),
        ...(await Promise.all(nodes.map((piece) => sayEvidence(ctx, piece)))),
        ...sayRest(total, nodes.length, id),
      ],
      actions: [{ text: total === 0 ? 'Run an evaluation.' : `Open ${name}.`, id }],
      confidence: claim.confidence,
      about: { artifact, version },
      next: isSubject ? ['PROMOTION_ADVICE', 'DECISION_EVIDENCE'] : ['IMPACT_OF'],
    }
  },
}

import { plural } from '@broks-forge/sdk/format'
import { MOST_TOLD } from '../../diagnosis/statements.ts'
import { hasClaim } from '../../record/claims.ts'
import { deriveClaim } from '../../record/derive-claim.ts'
import { evidenceOf } from '../../record/evidence.ts'
import { activeVersionOf, versionState } from '../../record/states.ts'
import { versionId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { andMore, tellEvidence, tellState } from '../tell.ts'

export const evidenceShow: Intent = {
  cues: [
    [5.4, 'evidence', 'named', '!without', '!decision'],
    [5.4, 'evidence', 'version', '!without', '!decision'],
    [3.9, 'evidence', 'it', '!without'],
    [3.9, 'evidence', 'which', '!without'],
  ],
  allows: ['figures', 'evaluation', 'live'],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer({ ctx, artifact, version: named }) {
    const version = named ?? (await activeVersionOf(ctx, artifact))
    const page = evidenceOf(ctx, version.id, { first: MOST_TOLD })
    const [assessment, { nodes }, total] = await Promise.all([
      versionState(ctx, version),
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
          : `${plural(total, 'job')} ran ${name}. ${isSubject && claim.confidence ? claim.statement : assessment.reason}`,
      steps: [
        tellState(artifact.name, version, assessment),
        ...(await Promise.all(nodes.map((piece) => tellEvidence(ctx, piece)))),
        ...andMore(total, nodes.length, id),
      ],
      actions: [{ text: total === 0 ? 'Run an evaluation.' : `Open ${name}.`, id }],
      confidence: claim.confidence,
      about: { artifact, version },
      next: isSubject ? ['PROMOTION_ADVICE', 'DECISION_EVIDENCE'] : ['IMPACT_OF'],
    }
  },
}

// The name and state of whatever an id stands for. The ids come from reads that have checked access already.
import { loadOrganization } from '../access/organizations/organizations.ts'
import { loadProject } from '../access/organizations/projects.ts'
import { loadJob } from '../evaluations/jobs/jobs.ts'
import { parseRunNumber } from '../evaluations/runs/numbering.ts'
import type { Context } from '../platform/context.ts'
import { splitChildUuid } from '../platform/ids.ts'
import { loadProvider } from '../providers/providers.ts'
import { loadArtifact } from '../versions/artifacts.ts'
import { ARTIFACT_KINDS } from '../versions/kinds.ts'
import { loadVersion } from '../versions/versions.ts'
import { loadDecisions, parseDecisionSubject } from './decisions/decisions.ts'
import { describeDecision } from './decisions/derive-decisions.ts'
import { parseModelId } from './graph/models.ts'
import { assessJob } from './states/job-state.ts'
import { loadKnowledge } from './claims/claims.ts'
import { loadArtifactState, loadVersionState } from './states/states.ts'
import type { State } from './vocabulary.ts'
import { formatPartSuffix } from '../evaluations/jobs/part.ts'

export const REFERENCE_KINDS = [
  'ORGANIZATION',
  'PROJECT',
  'PROVIDER',
  'MODEL',
  'AGENT',
  'PROMPT',
  'DATASET',
  'PROFILE',
  'VERSION',
  'EVALUATION',
  'ITEM',
  'RUN',
  'OBSERVATION',
  'EVIDENCE',
  'DECISION',
  'CLAIM',
  'KNOWLEDGE',
  'PRECEDENT',
] as const

export type ReferenceKind = (typeof REFERENCE_KINDS)[number]

export function parseReferenceKind(id: string) {
  const prefix = id.slice(0, id.indexOf(':'))
  if (prefix === 'org') return 'ORGANIZATION'
  return prefix.endsWith('-version') ? 'VERSION' : (prefix.toUpperCase() as ReferenceKind)
}

/** Every id but a decision's and a model's ends in the UUID that it is about. */
const lastUuid = (id: string) => id.slice(id.lastIndexOf(':') + 1)

async function loadVersionTitle(ctx: Context, versionId: string) {
  const { artifactId, number } = await loadVersion(ctx, versionId)
  return `${(await loadArtifact(ctx, artifactId)).name} v${number}`
}

export async function loadJobTitle(ctx: Context, jobId: string) {
  const job = await loadJob(ctx, jobId)
  const titles = await Promise.all([job.agentVersionId, job.datasetVersionId].map((id) => loadVersionTitle(ctx, id)))
  return titles.join(' on ') + formatPartSuffix(job)
}

/** Random digits of a job's UUID, by which search finds it. Its start is a time, and its end is zeros. */
const shortJobId = (jobId: string) => jobId.slice(19, 28)

async function loadDecisionById(ctx: Context, id: string) {
  const subject = parseDecisionSubject(id)
  const uuid = lastUuid(subject)
  const artifactId = parseReferenceKind(subject) === 'VERSION' ? (await loadVersion(ctx, uuid)).artifactId : uuid
  const [artifact, decisions] = await Promise.all([loadArtifact(ctx, artifactId), loadDecisions(ctx, artifactId)])
  return { artifact, decision: decisions.find(({ publicId }) => publicId === id) }
}

export async function loadReferenceTitle(ctx: Context, id: string): Promise<string> {
  const uuid = lastUuid(id)
  switch (parseReferenceKind(id)) {
    case 'ORGANIZATION':
      return (await loadOrganization(ctx, uuid)).name
    case 'PROJECT':
      return (await loadProject(ctx, uuid)).name
    case 'PROVIDER':
      return (await loadProvider(ctx, uuid)).name
    case 'MODEL':
      return parseModelId(id)?.name ?? ''
    case 'VERSION':
      return loadVersionTitle(ctx, uuid)
    case 'EVALUATION':
    case 'OBSERVATION':
    case 'EVIDENCE':
    case 'PRECEDENT':
      return `${await loadJobTitle(ctx, uuid)} (${shortJobId(uuid)})`
    case 'ITEM':
      return `Item ${splitChildUuid(uuid)?.number}`
    case 'RUN': {
      const { parent = '', number = 1 } = splitChildUuid(uuid) ?? {}
      const job = await loadJob(ctx, parent)
      const { sequence, trial } = parseRunNumber(job, number - 1)
      return `Run of item ${sequence}${job.trials > 1 ? `, trial ${trial}` : ''}`
    }
    case 'DECISION': {
      const { artifact, decision } = await loadDecisionById(ctx, id)
      return decision
        ? `${artifact.name}: ${describeDecision(decision).replace(/^./, (first) => first.toLowerCase())}`
        : artifact.name
    }
    default:
      return (await loadArtifact(ctx, uuid)).name
  }
}

/** Whether the id is that of an artifact which was deleted. Its jobs still refer to it. */
export async function isDeletedArtifact(ctx: Context, id: string) {
  const isArtifact = ARTIFACT_KINDS.some((kind) => kind === parseReferenceKind(id))
  return isArtifact && (await loadArtifact(ctx, lastUuid(id))).deletedAt !== null
}

/** Null for a kind that has no state, and for a deleted artifact and what is derived from it alone. */
export async function loadReferenceState(ctx: Context, id: string): Promise<State | null> {
  const uuid = lastUuid(id)
  async function ofVersion(versionId: string) {
    const version = await loadVersion(ctx, versionId)
    const [artifact, { state }] = await Promise.all([
      loadArtifact(ctx, version.artifactId),
      loadVersionState(ctx, version),
    ])
    return artifact.deletedAt ? null : state
  }
  switch (parseReferenceKind(id)) {
    case 'AGENT':
    case 'PROMPT':
    case 'DATASET':
    case 'PROFILE':
    case 'CLAIM': {
      const artifact = await loadArtifact(ctx, uuid)
      return artifact.deletedAt ? null : (await loadArtifactState(ctx, artifact)).state
    }
    case 'KNOWLEDGE': {
      const artifact = await loadArtifact(ctx, uuid)
      return artifact.deletedAt ? null : ((await loadKnowledge(ctx, artifact))?.assessment.state ?? null)
    }
    case 'VERSION':
      return ofVersion(uuid)
    case 'DECISION': {
      const { decision } = await loadDecisionById(ctx, id)
      return decision ? ofVersion(decision.versionId) : null
    }
    case 'EVALUATION':
    case 'OBSERVATION':
    case 'EVIDENCE':
    case 'PRECEDENT':
      return assessJob(await loadJob(ctx, uuid)).state
    default:
      return null
  }
}

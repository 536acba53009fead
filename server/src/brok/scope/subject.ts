// From a subject to its id, and back.
import type { EvaluationJob, Project } from '../../../generated/prisma/client.ts'
import { findJob, toJobId } from '../../evaluations/jobs/jobs.ts'
import { findRun } from '../../evaluations/runs/runs.ts'
import type { Context } from '../../platform/context.ts'
import { findProvider } from '../../providers/providers.ts'
import { parseDecisionSubject } from '../../record/decisions/decisions.ts'
import { findArtifact, loadArtifact } from '../../versions/artifacts.ts'
import { artifactId, kindNoun, versionId } from '../../versions/kinds.ts'
import { findVersion, loadVersion } from '../../versions/versions.ts'
import type { SubjectNoun, QuestionSubject } from '../intent.ts'

export function toSubjectId({ job, version, artifact, provider }: QuestionSubject) {
  if (job) return toJobId(job)
  if (version) return versionId(version)
  return artifact ? artifactId(artifact) : provider ? `provider:${provider.id}` : null
}

export const toSubjectNoun = ({ artifact, provider }: QuestionSubject) =>
  provider ? 'provider' : artifact && (kindNoun(artifact.kind) as SubjectNoun)

export async function loadJobSubject(ctx: Context, job: EvaluationJob): Promise<QuestionSubject> {
  const [artifact, version] = await Promise.all([loadArtifact(ctx, job.agentId), loadVersion(ctx, job.agentVersionId)])
  return { job, artifact, version }
}

async function loadSubject(ctx: Context, id: string): Promise<QuestionSubject | null> {
  const plain = id.startsWith('decision:')
    ? parseDecisionSubject(id)
    : id.replace(/^(observation|evidence|claim|knowledge):/, '')
  const [job, run] = await Promise.all([findJob(ctx, plain), findRun(ctx, plain)])
  if (job) return loadJobSubject(ctx, job)
  if (run) return { ...(await loadJobSubject(ctx, run.job)), item: run.sequence }
  const version = await findVersion(ctx, plain)
  if (version) return { version, artifact: version.artifact }
  const [artifact, provider] = [await findArtifact(ctx, plain), await findProvider(ctx, plain)]
  return artifact ? { artifact } : provider && { provider }
}

/** Null unless it is in this project, and the caller may see it. */
export async function findSubjectById(ctx: Context, project: Project, id: string) {
  const subject = await loadSubject(ctx, id)
  return (subject?.artifact ?? subject?.provider)?.projectId === project.id ? subject : null
}

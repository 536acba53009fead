// From a subject to its id, and back.
import type { EvaluationJob, Project } from '../../generated/prisma/client.ts'
import { findJob, jobId } from '../evaluations/jobs.ts'
import { findRun } from '../evaluations/runs.ts'
import type { Context } from '../platform/context.ts'
import { findProvider } from '../providers/providers.ts'
import { subjectOfDecision } from '../record/decisions.ts'
import { findArtifact, loadArtifact } from '../versions/artifacts.ts'
import { artifactId, nounOf, versionId } from '../versions/kinds.ts'
import { findVersion, loadVersion } from '../versions/versions.ts'
import type { Noun, Subject } from './intent.ts'

export function idOfSubject({ job, version, artifact, provider }: Subject) {
  if (job) return jobId(job)
  if (version) return versionId(version)
  return artifact ? artifactId(artifact) : provider ? `provider:${provider.id}` : null
}

export const nounOfSubject = ({ artifact, provider }: Subject) =>
  provider ? 'provider' : artifact && (nounOf(artifact.kind) as Noun)

export async function subjectOfJob(ctx: Context, job: EvaluationJob): Promise<Subject> {
  const [artifact, version] = await Promise.all([loadArtifact(ctx, job.agentId), loadVersion(ctx, job.agentVersionId)])
  return { job, artifact, version }
}

async function subjectAt(ctx: Context, id: string): Promise<Subject | null> {
  const plain = id.startsWith('decision:')
    ? subjectOfDecision(id)
    : id.replace(/^(observation|evidence|claim|knowledge):/, '')
  const [job, run] = await Promise.all([findJob(ctx, plain), findRun(ctx, plain)])
  if (job) return subjectOfJob(ctx, job)
  if (run) return { ...(await subjectOfJob(ctx, run.job)), item: run.sequence }
  const version = await findVersion(ctx, plain)
  if (version) return { version, artifact: version.artifact }
  const [artifact, provider] = [await findArtifact(ctx, plain), await findProvider(ctx, plain)]
  return artifact ? { artifact } : provider && { provider }
}

/** Null unless it is in this project, and the caller may see it. */
export async function openSubject(ctx: Context, project: Project, id: string) {
  const subject = await subjectAt(ctx, id)
  return (subject?.artifact ?? subject?.provider)?.projectId === project.id ? subject : null
}

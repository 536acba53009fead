// What an erasure would destroy, and what it would leave.
import { pluralize, formatQuotedList } from '@broks-forge/sdk/format'
import { countOwnAttachments } from '../datasets/attachments/attachments.ts'
import { HAS_TEXTS } from '../evaluations/jobs/job-texts.ts'
import { findSharedInputs } from '../evaluations/reads/shared-inputs.ts'
import type { Context } from '../platform/context.ts'
import type { Db } from '../platform/database/database.ts'
import { inBulkQueue, tenantKey } from '../platform/concurrency/request-queues.ts'
import { artifactId, kindNoun } from '../versions/kinds.ts'
import { loadLiveBaselines } from './live-baselines.ts'
import { isWholeTenant, findProfilesNamedAfter, loadErasureScope, type ErasureScope } from './scope.ts'
import { toTargetId, requireErasureTarget, type ErasureTarget } from './target.ts'

type ErasureCounts = Awaited<ReturnType<typeof countScope>>

async function countScope(db: Db, { projects, artifacts, versions, jobs, baselines }: ErasureScope) {
  const [counted] = await db.$queryRaw<[Record<'items' | 'runningJobs' | 'runs' | 'spans' | 'secrets', number>]>`
    SELECT coalesce(sum(passed + failed + errored + unscored), 0)::float8 AS runs,
      count(*) FILTER (WHERE status IN ('PENDING', 'RUNNING'))::int AS "runningJobs",
      (SELECT coalesce(sum((content ->> 'itemCount')::int), 0) FROM "Version" WHERE id = ANY (${versions}::uuid[]))::float8 AS items,
      (SELECT count(*) FROM "Trace" t JOIN "Span" s ON (s."projectId", s."traceId") = (t."projectId", t.id)
        WHERE t."jobId" = ANY (${jobs}::uuid[]))::float8 AS spans,
      ((SELECT count(*) FROM "Secret" WHERE "artifactId" = ANY (${artifacts}::uuid[]) AND "jobId" IS NULL)
        + (SELECT count(*) FROM "ProviderSecret" s JOIN "Provider" p ON p.id = s."providerId"
           WHERE p."projectId" = ANY (${projects}::uuid[])))::int AS secrets
    FROM "EvaluationJob" WHERE id = ANY (${jobs}::uuid[])`
  return {
    ...counted,
    projects: projects.length,
    artifacts: artifacts.length,
    versions: versions.length,
    jobs: jobs.length,
    baselines: baselines.length,
  }
}

const quoteName = (name: string) => formatQuotedList([name])

function describeTenant({ kind, name }: ErasureTarget, counts: ErasureCounts) {
  const projects =
    kind === 'project' ? '' : `, its members' roles, its invitations and ${pluralize(counts.projects, 'project')}`
  return [
    `The ${kind} ${quoteName(name)}${projects}.`,
    `${pluralize(counts.artifacts, 'artifact')}, with ${pluralize(counts.versions, 'version')} and ${pluralize(counts.items, 'item')}.`,
    'Its providers, API keys, benchmarks, regression checks, counts, decisions and audit entries.',
  ]
}

async function describeArtifacts(db: Db, target: ErasureTarget, scope: ErasureScope, { items }: ErasureCounts) {
  const artifacts = await db.artifact.findMany({
    where: { id: { in: scope.artifacts } },
    include: { _count: { select: { versions: true } } },
    orderBy: { id: 'asc' },
  })
  const namesakes = await findProfilesNamedAfter(db, target.projectId, scope.artifacts)
  return [
    ...artifacts.map((artifact) => {
      const { id, kind, name, _count: has } = artifact
      const copy = id === target.id ? '' : ` (${artifactId(artifact)}), whose items were copied from it`
      return `The ${kindNoun(kind)} ${quoteName(name)}${copy}, with ${pluralize(has.versions, 'version')}.`
    }),
    ...namesakes.map(
      ({ id, name, hasName }) =>
        `The ${hasName ? '' : 'earlier '}name of the profile ${quoteName(name)} (profile:${id}), which was named after the dataset. Its metrics stay.`,
    ),
    items > 0 && `The texts of ${pluralize(items, 'item')}.`,
  ]
}

/** Erasing an agent or a prompt ends its release too, so no gate is left without its baseline. */
async function describeLostBaselines(db: Db, { prefix, projectId }: ErasureTarget, { jobs }: ErasureScope) {
  if (!projectId || (prefix !== 'evaluation' && prefix !== 'dataset')) return []
  const going = (await loadLiveBaselines(db, projectId)).filter((id) => jobs.includes(id))
  const baselines = await db.$queryRaw<{ id: string; name: string }[]>`
    SELECT j.id, a.name FROM "EvaluationJob" j JOIN "Artifact" a ON a.id = j."agentId"
    WHERE j.id = ANY (${going}::uuid[]) AND ${HAS_TEXTS} ORDER BY j.id`
  return baselines.map(
    ({ id, name }) =>
      `The baseline of the live release of ${quoteName(name)} (evaluation:${id}). Gates that it serves as the active baseline (\`baseline: active\`) are undecided until you promote another job.`,
  )
}

async function describeErased(db: Db, target: ErasureTarget, scope: ErasureScope, counts: ErasureCounts) {
  const { jobs, runs, spans, runningJobs, baselines, secrets } = counts
  const files = await countOwnAttachments(db, scope.versions)
  const derived = target.kind === 'job' && jobs > 1 ? ': this one, and those that retried, re-scored or reused it' : ''
  return [
    ...(isWholeTenant(target) ? describeTenant(target, counts) : await describeArtifacts(db, target, scope, counts)),
    files > 0 && `${pluralize(files, 'file')} that no other dataset uses.`,
    jobs > 0 && `The texts of ${pluralize(runs, 'run')} in ${pluralize(jobs, 'job')}${derived}.`,
    ...(await describeLostBaselines(db, target, scope)),
    runningJobs > 0 && `${pluralize(runningJobs, 'running job')}, cancelled first.`,
    spans > 0 && `${pluralize(spans, 'span')}.`,
    baselines > 0 && `${pluralize(baselines, 'imported baseline')}.`,
    secrets > 0 && `${pluralize(secrets, 'secret')}.`,
  ].filter((line) => line !== false)
}

/** The public ids of the datasets that its items were copied from, directly or not. */
async function loadSourceDatasets(db: Db, artifactId: string) {
  const origins = await db.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE found AS (
      SELECT ${artifactId}::uuid AS id
      UNION SELECT original."artifactId" FROM found
        JOIN "Version" copy ON copy."artifactId" = found.id JOIN "Version" original ON original.id = copy."copiedFromId")
    SELECT 'dataset:' || id AS id FROM found`
  return origins.map(({ id }) => id)
}

async function describeRetained(db: Db, target: ErasureTarget, scope: ErasureScope) {
  const job = target.kind === 'job' ? await db.evaluationJob.findUnique({ where: { id: target.id } }) : null
  const holders =
    target.prefix === 'dataset' && !target.isErased ? await findSharedInputs(db, target.projectId, scope) : []
  const origins = holders.length > 0 ? await loadSourceDatasets(db, target.id) : []
  return [
    isWholeTenant(target) ? "People's accounts." : 'Counts, decisions and audit entries, marked as erased.',
    ...(job || target.prefix === 'agent' || target.prefix === 'prompt'
      ? ['The items of the datasets that were run.']
      : []),
    ...(job?.sourceId ? [`The job that this one was made from (evaluation:${job.sourceId}), with its answers.`] : []),
    ...holders.map(
      ({ id, name }) =>
        `${quoteName(name)} (${id}), ${origins.includes(id) ? 'from which its items were copied' : 'which has some of the same inputs'}.`,
    ),
    'Backups and exports that were made before.',
  ]
}

async function loadPreview(db: Db, target: ErasureTarget) {
  const scope = await loadErasureScope(db, target)
  const counts = await countScope(db, scope)
  const [goes, stays] = [await describeErased(db, target, scope, counts), await describeRetained(db, target, scope)]
  return { targetId: toTargetId(target), name: target.name, ...counts, goes, stays }
}

export async function previewErasure(ctx: Context, id: string) {
  const target = await requireErasureTarget(ctx, id)
  return inBulkQueue(ctx, tenantKey(ctx), () => loadPreview(ctx.db, target))
}

export type PreviewedErasure = Awaited<ReturnType<typeof previewErasure>>

// What an erasure would destroy, and what it would leave.
import { plural, quoteList } from '@broks-forge/sdk/format'
import { HAS_TEXTS } from '../evaluations/job-texts.ts'
import { findSharedInputs } from '../evaluations/reads/shared-inputs.ts'
import type { Context } from '../platform/context.ts'
import type { Db } from '../platform/database.ts'
import { inBulk, tenantKey } from '../platform/request-queues.ts'
import { artifactId, nounOf } from '../versions/kinds.ts'
import { liveBaselines } from './live-baselines.ts'
import { isWholeTenant, namesakeProfiles, scopeOf, type Scope } from './scope.ts'
import { publicId, requireTarget, type Target } from './target.ts'

export type Counts = Record<
  'projects' | 'artifacts' | 'versions' | 'items' | 'jobs' | 'runningJobs' | 'runs' | 'spans' | 'baselines' | 'secrets',
  number
>

async function countsOf(db: Db, { projects, artifacts, versions, jobs, baselines }: Scope): Promise<Counts> {
  const [counted] = await db.$queryRaw<[Pick<Counts, 'items' | 'runningJobs' | 'runs' | 'spans' | 'secrets'>]>`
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

const quoted = (name: string) => quoteList([name])

function tenantLines({ kind, name }: Target, counts: Counts) {
  const projects =
    kind === 'project' ? '' : `, its members' roles, its invitations and ${plural(counts.projects, 'project')}`
  return [
    `The ${kind} ${quoted(name)}${projects}.`,
    `${plural(counts.artifacts, 'artifact')}, with ${plural(counts.versions, 'version')} and ${plural(counts.items, 'item')}.`,
    'Its providers, API keys, benchmarks, regression checks, counts, decisions and audit entries.',
  ]
}

async function artifactLines(db: Db, target: Target, scope: Scope, { items }: Counts) {
  const artifacts = await db.artifact.findMany({
    where: { id: { in: scope.artifacts } },
    include: { _count: { select: { versions: true } } },
    orderBy: { id: 'asc' },
  })
  const namesakes = await namesakeProfiles(db, target.projectId, scope.artifacts)
  return [
    ...artifacts.map((artifact) => {
      const { id, kind, name, _count: has } = artifact
      const copy = id === target.id ? '' : ` (${artifactId(artifact)}), whose items were copied from it`
      return `The ${nounOf(kind)} ${quoted(name)}${copy}, with ${plural(has.versions, 'version')}.`
    }),
    ...namesakes.map(
      ({ id, name, hasName }) =>
        `The ${hasName ? '' : 'earlier '}name of the profile ${quoted(name)} (profile:${id}), which was named after the dataset. Its metrics stay.`,
    ),
    items > 0 && `The texts of ${plural(items, 'item')}.`,
  ]
}

/** Erasing an agent or a prompt ends its release too, so no gate is left without its baseline. */
async function baselineLines(db: Db, { prefix, projectId }: Target, { jobs }: Scope) {
  if (!projectId || (prefix !== 'evaluation' && prefix !== 'dataset')) return []
  const going = (await liveBaselines(db, projectId)).filter((id) => jobs.includes(id))
  const baselines = await db.$queryRaw<{ id: string; name: string }[]>`
    SELECT j.id, a.name FROM "EvaluationJob" j JOIN "Artifact" a ON a.id = j."agentId"
    WHERE j.id = ANY (${going}::uuid[]) AND ${HAS_TEXTS} ORDER BY j.id`
  return baselines.map(
    ({ id, name }) =>
      `The baseline of the live release of ${quoted(name)} (evaluation:${id}). Gates that it serves as \`baseline: active\` are UNDECIDED until you promote another job.`,
  )
}

async function whatGoes(db: Db, target: Target, scope: Scope, counts: Counts) {
  const { jobs, runs, spans, runningJobs, baselines, secrets } = counts
  const derived = target.kind === 'job' && jobs > 1 ? ': this one, and the retries and re-scores made from it' : ''
  return [
    ...(isWholeTenant(target) ? tenantLines(target, counts) : await artifactLines(db, target, scope, counts)),
    jobs > 0 && `The texts of ${plural(runs, 'run')} in ${plural(jobs, 'job')}${derived}.`,
    ...(await baselineLines(db, target, scope)),
    runningJobs > 0 && `${plural(runningJobs, 'running job')}, cancelled first.`,
    spans > 0 && `${plural(spans, 'span')}.`,
    baselines > 0 && `${plural(baselines, 'imported baseline')}.`,
    secrets > 0 && `${plural(secrets, 'secret')}.`,
  ].filter((line) => line !== false)
}

/** The public ids of the datasets that its items were copied from, directly or not. */
async function originsOf(db: Db, artifactId: string) {
  const origins = await db.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE found AS (
      SELECT ${artifactId}::uuid AS id
      UNION SELECT original."artifactId" FROM found
        JOIN "Version" copy ON copy."artifactId" = found.id JOIN "Version" original ON original.id = copy."copiedFromId")
    SELECT 'dataset:' || id AS id FROM found`
  return origins.map(({ id }) => id)
}

async function whatStays(db: Db, target: Target, scope: Scope) {
  const job = target.kind === 'job' ? await db.evaluationJob.findUnique({ where: { id: target.id } }) : null
  const holders =
    target.prefix === 'dataset' && !target.isErased ? await findSharedInputs(db, target.projectId, scope) : []
  const origins = holders.length > 0 ? await originsOf(db, target.id) : []
  return [
    isWholeTenant(target) ? "People's accounts." : 'Counts, decisions and audit entries, marked as erased.',
    ...(job || target.prefix === 'agent' || target.prefix === 'prompt'
      ? ['The items of the datasets that were run.']
      : []),
    ...(job?.sourceId ? [`The job that this one was made from (evaluation:${job.sourceId}), with its answers.`] : []),
    ...holders.map(
      ({ id, name }) =>
        `${quoted(name)} (${id}), ${origins.includes(id) ? 'from which its items were copied' : 'which has some of the same inputs'}.`,
    ),
    'Backups and exports that were made before.',
  ]
}

async function previewOf(db: Db, target: Target) {
  const scope = await scopeOf(db, target)
  const counts = await countsOf(db, scope)
  const [goes, stays] = [await whatGoes(db, target, scope, counts), await whatStays(db, target, scope)]
  return { targetId: publicId(target), name: target.name, ...counts, goes, stays }
}

export async function previewErasure(ctx: Context, id: string) {
  const target = await requireTarget(ctx, id)
  return inBulk(ctx, tenantKey(ctx), () => previewOf(ctx.db, target))
}

export type Preview = Awaited<ReturnType<typeof previewErasure>>

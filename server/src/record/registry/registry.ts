// Every artifact and derived object, filtered, sorted and paged in SQL. Titles and states are derived for the page.
import { badInput, notFound } from '@broks-forge/sdk/errors'
import { escapeLike, splitSearch, toStorableText } from '@broks-forge/sdk/text'
import { Prisma, type ArtifactKind } from '../../../generated/prisma/client.ts'
import { requireProject } from '../../access/organizations/projects.ts'
import type { Context } from '../../platform/context.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { pageByOffset, type PageArgs } from '../../platform/graphql/paging.ts'
import { findProvider } from '../../providers/providers.ts'
import { ARTIFACT_KINDS } from '../../versions/kinds.ts'
import { visibleMoveReasonSql } from '../../versions/move-reason-sql.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import { loadDecisions } from '../decisions/decisions.ts'
import { HAPPENED_AT, HAS_ENDED } from '../job-sql.ts'
import { evidencedMoveSql } from '../claims/claims.ts'
import { isTroubled, type AssessableJob } from '../states/job-state.ts'
import { ASSESSABLE_COLUMNS, MAY_BE_TROUBLED } from '../job-heads.ts'
import { HAS_REUSED_ANSWERS } from '../../evaluations/reuse/reusable-sql.ts'

const { sql, join, empty } = Prisma

export const REGISTRY_KINDS = [
  ...ARTIFACT_KINDS,
  'DECISION',
  'CLAIM',
  'KNOWLEDGE',
  'OBSERVATION',
  'EVIDENCE',
  'PRECEDENT',
] as const

type Kind = (typeof REGISTRY_KINDS)[number]

type Maybe<T> = T | null | undefined

export interface RegistryFilter extends Partial<Record<'text' | 'project' | 'provider' | 'tag', Maybe<string>>> {
  kinds?: Maybe<Kind[]>
  onlyPromotions?: Maybe<boolean>
  sort?: Maybe<'NAME' | 'NEWEST' | 'OLDEST'>
}

export interface RegistryEntry {
  id: string
  at: Date
  /** What it is or is about. For a job, its agent. */
  artifactId: string
  detail: string | null
}

/** Rows of the artifact `a`: the UUID that its id is built on, its time, and the texts that are searched beside the name. */
interface Source {
  from?: Prisma.Sql
  where?: Prisma.Sql
  uuid?: Prisma.Sql
  /** What stands before the UUID in its id, beside its kind. */
  stem?: Prisma.Sql
  at: Prisma.Sql
  detail: Prisma.Sql
  searched?: Prisma.Sql
  isOfJob?: boolean
}

const rationaleSql = (ctx: Context) =>
  sql`coalesce(${visibleMoveReasonSql(ctx)}, CASE m.kind WHEN 'PROMOTION' THEN (SELECT nullif(notes, '') FROM "Version" WHERE id = m."toVersionId") END)`

const artifactSource = (kind: ArtifactKind): Source => ({
  where: sql`a.kind = ${kind}::"ArtifactKind" AND a."deletedAt" IS NULL`,
  at: sql`a."updatedAt"`,
  detail: sql`a.description`,
  searched: sql`array_to_string(a.tags, ' ')`,
})

const jobSource = (projectId: string | undefined): Source => ({
  from: sql`JOIN "EvaluationJob" j ON j."projectId" = a."projectId" AND j."agentId" = a.id`,
  where: sql`${HAS_ENDED} ${projectId ? sql`AND j."projectId" = ${projectId}::uuid` : empty}`,
  uuid: sql`j.id`,
  stem: sql`'evaluation'`,
  at: HAPPENED_AT,
  detail: sql`NULL::text`,
  isOfJob: true,
})

/** A first version becomes active by itself, and so comes from none. */
const IS_PROMOTION_OR_ROLLBACK = sql`m.kind IN ('PROMOTION', 'ROLLBACK') AND m."fromVersionId" IS NOT NULL`

async function buildSource(
  ctx: Context,
  kind: Kind,
  projectId: string | undefined,
  filter: RegistryFilter,
): Promise<Source> {
  switch (kind) {
    case 'DECISION':
      return {
        from: sql`JOIN "PointerMove" m ON m."artifactId" = a.id`,
        where: filter.onlyPromotions ? IS_PROMOTION_OR_ROLLBACK : sql`true`,
        uuid: sql`m.id`,
        at: sql`m."createdAt"`,
        detail: rationaleSql(ctx),
      }
    case 'CLAIM':
      return {
        where: sql`a.kind IN ('AGENT', 'PROMPT') AND a."deletedAt" IS NULL`,
        at: sql`a."updatedAt"`,
        detail: sql`NULL::text`,
      }
    case 'KNOWLEDGE':
      return { from: sql`, LATERAL (${evidencedMoveSql(ctx)}) m`, at: sql`m."createdAt"`, detail: rationaleSql(ctx) }
    case 'OBSERVATION':
    case 'EVIDENCE':
      return jobSource(projectId)
    case 'PRECEDENT':
      return {
        ...jobSource(projectId),
        from: sql`JOIN (${await buildPrecedentsSql(ctx, projectId)}) j ON j."agentId" = a.id`,
        where: sql`true`,
        stem: sql`j."subjectId"::text`,
      }
    default:
      return artifactSource(kind)
  }
}

const MAX_WORDS = 20

/** The test for it keeps PostgreSQL from making a join of it, so the subquery is run once and hashed. */
const isAmong = (value: Prisma.Sql, subquery: Prisma.Sql) => sql`(${value} IN (${subquery})) IS TRUE`

/** ILIKE would fold the text again for each pattern. */
const containsAll = (text: Prisma.Sql, patterns: string[]) =>
  sql`lower(${text}) LIKE ALL (ARRAY[${join(patterns.map((pattern) => sql`lower(${pattern})`))}])`

/** Jobs are many and names are few, so the names are searched first. */
function jobMatches(ctx: Context, pattern: string) {
  const named = sql`SELECT id FROM "Artifact" n WHERE n.name ILIKE ${pattern} AND ${visibleArtifactsSql(ctx, 'n')}`
  return sql`(j."agentId" IN (${named} AND n.kind = 'AGENT')
    OR j."datasetVersionId" IN (SELECT id FROM "Version" WHERE "artifactId" = ANY (ARRAY(${named} AND n.kind = 'DATASET'))))`
}

const ORDERS = {
  NAME: sql`name, at DESC, kind, uuid`,
  NEWEST: sql`at DESC, kind, uuid DESC`,
  OLDEST: sql`at, kind, uuid`,
}

interface Row extends Omit<RegistryEntry, 'id'> {
  kind: number
  uuid: string
  stem: string
}

async function loadEntryId(ctx: Context, { kind, uuid, stem, artifactId }: Row) {
  const name = REGISTRY_KINDS[kind] as Kind
  if (name === 'DECISION')
    return (await loadDecisions(ctx, artifactId)).find(({ id }) => id === uuid)?.publicId as string
  return `${ARTIFACT_KINDS.some((each) => each === name) ? '' : `${name.toLowerCase()}:`}${stem}:${uuid}`
}

export async function listRegistry(ctx: Context, args: PageArgs & RegistryFilter) {
  const project = args.project == null ? undefined : await requireProject(ctx, args.project, 'VIEWER')
  const provider = args.provider == null ? undefined : await findProvider(ctx, args.provider)
  if (provider === null) throw notFound('provider', args.provider ?? '')
  const patterns = splitSearch(toStorableText(args.text ?? '')).map((word) => `%${escapeLike(word)}%`)
  if (patterns.length > MAX_WORDS) throw badInput(`text may have at most ${MAX_WORDS} words.`, 'text')
  const uses = sql`SELECT "versionId" FROM "ProviderUse" WHERE "providerId" = ${provider?.id}::uuid`

  // To find precedents, every doubtful job is judged. That would double the time of a page that did not ask for them.
  const wanted = REGISTRY_KINDS.filter((kind) => args.kinds?.includes(kind) ?? kind !== 'PRECEDENT')
  // Observations and evidence are the same rows, which are read once.
  const groups = groupBy(wanted, (kind) => (kind === 'EVIDENCE' ? 'OBSERVATION' : kind))
  const sources = await Promise.all(
    [...groups].map(async ([kind, kinds]) => ({ kinds, ...(await buildSource(ctx, kind, project?.id, args)) })),
  )
  const branches = sources.map(({ kinds, from = empty, where, at, detail, isOfJob, ...source }) => {
    const { uuid = sql`a.id`, stem = sql`lower(a.kind::text)`, searched = sql`NULL` } = source
    const usesProvider = isOfJob
      ? sql`(j."agentVersionId" IN (${uses}) OR j."profileVersionId" IN (${uses}))`
      : isAmong(sql`a.id`, sql`SELECT "artifactId" FROM "Version" WHERE id = ANY (ARRAY(${uses}))`)
    const matches = isOfJob
      ? patterns.map((pattern) => jobMatches(ctx, pattern))
      : [patterns.length > 0 && containsAll(sql`concat_ws(' ', a.name, ${detail}, ${searched})`, patterns)]
    const conditions = [
      visibleArtifactsSql(ctx, 'a'),
      where,
      project && sql`a."projectId" = ${project.id}::uuid`,
      args.tag && sql`${toStorableText(args.tag)} = ANY (a.tags)`,
      provider && usesProvider,
      ...matches,
    ]
    const given = conditions.filter((condition) => condition instanceof Prisma.Sql)
    const rows = sql`FROM "Artifact" a ${from} WHERE ${join(given, ' AND ')}`
    const columns = sql`0 AS kind, ${uuid} AS uuid, ${stem} AS stem, a.id AS "artifactId",
      lower(a.name) AS name, ${at} AS at, ${detail} AS detail`
    return { rows, columns, ranks: kinds.map((each) => REGISTRY_KINDS.indexOf(each)) }
  })
  const order = ORDERS[args.sort ?? 'NEWEST']

  return pageByOffset<RegistryEntry>(args, {
    async load(take, skip) {
      if (branches.length === 0) return []
      const firsts = branches.map(
        ({ rows, columns, ranks }) => sql`
          SELECT rank AS kind, uuid, stem, "artifactId", name, at, detail
          FROM (SELECT ${columns} ${rows} ORDER BY ${order} LIMIT ${skip + take}) firsts, unnest(${ranks}::int[]) rank`,
      )
      const rows = await ctx.db.$queryRaw<Row[]>`
        SELECT * FROM (${join(firsts, ' UNION ALL ')}) entries ORDER BY ${order} OFFSET ${skip} LIMIT ${take}`
      return Promise.all(rows.map(async (row) => ({ ...row, id: await loadEntryId(ctx, row) })))
    },
    async count() {
      const counts = branches.map(({ rows, ranks }) => sql`(SELECT count(*) * ${ranks.length}::int ${rows})`)
      const sum = join([sql`0`, ...counts], ' + ')
      return (await ctx.db.$queryRaw<[{ count: number }]>`SELECT (${sum})::int AS count`)[0].count
    },
  })
}

/**
 * A query for the earlier jobs, each with the `subjectId` of the job that it is a precedent of. Pairs of jobs grow with the
 * square of their number, so each is listed once, as that of the next job of its agent, or else its dataset, or else its prompt.
 */
async function buildPrecedentsSql(ctx: Context, projectId: string | undefined) {
  const scope = sql`${HAS_ENDED} AND NOT ${HAS_REUSED_ANSWERS} ${projectId ? sql`AND j."projectId" = ${projectId}::uuid` : empty}
    AND (j."agentId" IN (SELECT id FROM "Artifact" agent WHERE kind = 'AGENT' AND ${visibleArtifactsSql(ctx, 'agent')})) IS TRUE`
  // SQL cannot tell whether a job regressed. One in which a call errored needs no judging.
  const [{ suspects }] = await ctx.db.$queryRaw<[{ suspects: [id: string, judged: AssessableJob | null][] }]>`
    SELECT to_json(ARRAY(
      SELECT json_build_array(j.id, (SELECT to_json(judged) FROM (SELECT ${ASSESSABLE_COLUMNS} WHERE j.errored = 0) judged))
      FROM "EvaluationJob" j WHERE ${scope} AND ${MAY_BE_TROUBLED})) AS suspects`
  const troubled = suspects.flatMap(([id, judged]) => (judged === null || isTroubled(judged) ? id : []))
  const findNext = (artifact: Prisma.Sql) =>
    sql`CASE WHEN ${artifact} IS NOT NULL THEN lead(j.id) OVER (PARTITION BY ${artifact} ORDER BY ${HAPPENED_AT}, j.id) END`
  return sql`
    SELECT * FROM (
      SELECT j.id, j."agentId", j."agentVersionId", j."datasetVersionId", j."profileVersionId", j."completedAt", j."createdAt",
        coalesce(${findNext(sql`j."agentId"`)}, ${findNext(sql`d."artifactId"`)}, ${findNext(sql`p."artifactId"`)}) AS "subjectId"
      FROM "EvaluationJob" j JOIN "Version" d ON d.id = j."datasetVersionId" LEFT JOIN "Version" p ON p.id = j."promptVersionId"
      WHERE ${scope}) followed
    WHERE "subjectId" IS NOT NULL AND (id IN (SELECT unnest(${troubled}::uuid[]))) IS TRUE`
}

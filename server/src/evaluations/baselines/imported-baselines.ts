// Baselines that came as files. They are kept apart from jobs, so nothing but a comparison ever reads them.
import { createHash } from 'node:crypto'
import { badInput, ForgeError, notFound } from '@broks-forge/sdk/errors'
import { formatCount } from '@broks-forge/sdk/format'
import type { ImportedBaseline } from '../../../generated/prisma/client.ts'
import { requirePrincipal, visibleProjects } from '../../access/authorize.ts'
import type { DatasetFile } from '../../datasets/formats/file.ts'
import { MAX_COLUMNS } from '../../datasets/limits.ts'
import { openUpload } from '../../imports/uploads.ts'
import type { Context } from '../../platform/context.ts'
import { takeAdvisoryLock, type Db } from '../../platform/database/database.ts'
import { newUuid, parseUuid } from '../../platform/ids.ts'
import { defineIdLoader } from '../../platform/graphql/loaders.ts'
import { readBaselineFile, type BaselineRun } from './baseline-file.ts'
import { loadProjectKeys, maskBaseline } from './baseline-secrets.ts'
import { redactStoredText } from '../runs/redact-stored-text.ts'
import { parseBaselineHeader, type BaselineHeader } from '../pairing/sides.ts'

export const loadImportedBaseline = defineIdLoader((ctx, ids) =>
  ctx.db.importedBaseline.findMany({ where: { id: { in: ids } } }),
)

export async function findImportedBaseline(ctx: Context, id: string) {
  const project = visibleProjects(ctx)
  const uuid = parseUuid('baseline', id)
  return uuid ? ctx.db.importedBaseline.findFirst({ where: { id: uuid, project } }) : null
}

export async function requireImportedBaseline(ctx: Context, projectId: string, id: string) {
  const baseline = await findImportedBaseline(ctx, id)
  if (baseline?.projectId !== projectId) throw notFound('baseline', id)
  return baseline
}

const insertRuns = (db: Db, baselineId: string, runs: BaselineRun[]) => db.$executeRaw`
  INSERT INTO "ImportedRun"
  SELECT * FROM json_populate_recordset(NULL::"ImportedRun", ${JSON.stringify(runs.map((run) => ({ ...run, baselineId, columnNames: undefined })))}::json)
  ON CONFLICT DO NOTHING`

/** An export from before an erasure would bring the texts back. One of a job that only expired is a fair baseline. */
async function refuseErased(db: Db, projectId: string, { job }: BaselineHeader) {
  const id = parseUuid('evaluation', job.id)
  const project = { organization: { projects: { some: { id: projectId } } } }
  if (id && (await db.evaluationJob.count({ where: { id, project, erasedAt: { not: null } } })))
    throw badInput("Its job's texts were erased after it was exported. Delete the file, and export another job.")
}

async function storeBaseline(ctx: Context, key: { projectId: string; sha256: string }, file: DatasetFile) {
  let baseline: ImportedBaseline | undefined
  let masked: Awaited<ReturnType<typeof maskBaseline>> | undefined
  let [given, stored, withColumns] = [0, 0, 0]
  const columns = new Set<string>()
  for await (const { header, runs } of readBaselineFile(file)) {
    if (!baseline) await refuseErased(ctx.db, key.projectId, header)
    masked ??= await maskBaseline(ctx.db, key.projectId, header)
    const data = { ...key, fileName: file.name, header: masked.header }
    baseline ??= await ctx.db.importedBaseline.create({
      data: { id: newUuid(), ...data, createdBy: requirePrincipal(ctx).actor },
    })
    given += runs.length
    withColumns += runs.filter(({ columnNames }) => columnNames).length
    for (const name of runs.flatMap(({ columnNames = [] }) => columnNames)) columns.add(name)
    if (columns.size > MAX_COLUMNS) throw badInput(`Its items have over ${formatCount(MAX_COLUMNS)} columns.`)
    stored += await insertRuns(ctx.db, baseline.id, runs)
  }
  const created = baseline as ImportedBaseline
  const { dataset, trials } = parseBaselineHeader(created).pins
  if (given > stored) throw badInput('It holds a run twice.')
  if (stored < dataset.itemCount * trials)
    throw badInput(`It holds ${formatCount(stored)} of its job's ${formatCount(dataset.itemCount * trials)} runs.`)
  const keys = [...(masked?.keys ?? []), ...(await loadProjectKeys(ctx, key.projectId))]
  await redactStoredText(ctx.db, 'baseline', created.id, keys)
  if (withColumns < given) return created
  const header = { ...parseBaselineHeader(created), columns: [...columns] }
  return ctx.db.importedBaseline.update({ where: { id: created.id }, data: { header } })
}

/** Call it inside a transaction. A file that the project already has is not stored again. */
export async function importBaseline(ctx: Context, projectId: string, uploadId: string) {
  const file = await openUpload(ctx, uploadId)
  const hash = createHash('sha256')
  for await (const chunk of file.bytes()) hash.update(chunk)
  const key = { projectId, sha256: hash.digest('hex') }
  await takeAdvisoryLock(ctx.db, `baseline ${projectId} ${key.sha256}`)
  try {
    const known = await ctx.db.importedBaseline.findUnique({ where: { projectId_sha256: key } })
    if (known) await refuseErased(ctx.db, projectId, parseBaselineHeader(known))
    const baseline = known ?? (await storeBaseline(ctx, key, file))
    await file.discard()
    return baseline
  } catch (error) {
    if (!(error instanceof ForgeError && error.code === 'BAD_INPUT')) throw error
    throw badInput(`${file.name || 'The file'} cannot be the baseline. ${error.message}`, 'gate.baseline')
  }
}

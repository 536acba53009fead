// The items that a job got wrong, as a dataset of their own.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { requireProject } from '../../access/organizations/projects.ts'
import { inImportTransaction } from '../../imports/import-queue.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import type { RowBatches } from '../../datasets/formats/rows.ts'
import { storeItems } from '../../imports/store-items.ts'
import { toMappingOptions, loadItemPages, itemToRow } from '../../datasets/items/stored-rows.ts'
import type { Context } from '../../platform/context.ts'
import { artifactFieldsSchema, createArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'
import { lockAndRequireTexts } from '../jobs/job-texts.ts'
import { requireJob } from '../jobs/jobs.ts'
import { KNOWN_FAILURES } from '../summaries/known-failures.ts'
import { isJobActive } from '../jobs/pins.ts'

const schema = artifactFieldsSchema.extend({ includeErrored: z.boolean().default(false) })

export async function saveFailedRuns(request: Context, id: string, input: unknown) {
  const copied = await loadVersion(request, (await requireJob(request, id, 'MEMBER')).datasetVersionId)
  return inImportTransaction(request, { copied }, async (ctx) => {
    const job = await requireJob(ctx, id, 'MEMBER')
    const { includeErrored, ...fields } = validate(schema, input)
    if (isJobActive(job)) throw new ForgeError('CONFLICT', 'The job is still running. Wait for its end, or cancel it.')
    const [{ sequences }] = await ctx.db.$queryRaw<[{ sequences: number[] | null }]>`
      SELECT array_agg(DISTINCT sequence) AS sequences FROM "Run"
      WHERE "jobId" = ${job.id}::uuid AND (outcome = 'FAILED' OR (${includeErrored} AND outcome = 'ERRORED'))`
    if (!sequences) {
      throw badInput(
        includeErrored
          ? 'No run of this job failed or errored, so there is nothing to save.'
          : 'No run of this job failed, so there is nothing to save. Errored runs count only if you include them.',
      )
    }
    const wanted = new Set(sequences)
    const source = await ctx.db.version.findUniqueOrThrow({
      where: { id: job.datasetVersionId },
      include: { artifact: true },
    })
    const content = datasetContent(source)
    async function* rows(): RowBatches {
      for await (const items of loadItemPages(ctx.db, source))
        yield items.filter(({ sequence }) => wanted.has(sequence)).map((item) => itemToRow(item, content))
    }
    const project = await requireProject(ctx, `project:${job.projectId}`, 'MEMBER')
    const dataset = await createArtifact(ctx, project, 'DATASET', { ...fields, details: KNOWN_FAILURES })
    await lockAndRequireTexts(ctx.db, job, 'give its failures to a dataset')
    const notes = `The items of ${source.artifact.name} v${source.number} that failed${includeErrored ? ' or errored' : ''} in a job (${id}).`
    const copy = await storeItems(ctx, dataset, rows, toMappingOptions(content), notes)
    await ctx.db.version.update({ where: { id: copy.id }, data: { copiedFromId: source.id } })
    return ctx.db.artifact.findUniqueOrThrow({ where: { id: dataset.id } })
  })
}

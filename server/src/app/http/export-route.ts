// `GET /exports/ID`. A download holds a few pages in memory for as long as it lasts, so only so many are open at once.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { pipeline } from 'node:stream/promises'
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { exportItemsAsCsv, exportItemsAsJsonLines } from '../../datasets/items/export.ts'
import { exportItemsAsYaml } from '../../datasets/items/export-yaml.ts'
import { findReportWriter, MEDIA_TYPES } from '../../insights/reports/reports.ts'
import type { Context } from '../../platform/context.ts'
import { requireVersion } from '../../versions/versions.ts'

/** Authorizes the request. None of the export is read until `open` is called. */
async function findExport(ctx: Context, id: string, query: URLSearchParams) {
  const format = query.get('format')
  const slices = query.getAll('slice')
  if (slices.length > 0 && !id.startsWith('evaluation:')) throw badInput('Only a job takes slice.', 'slice')
  if (!id.startsWith('dataset')) return findReportWriter(ctx, id, { format, rankBy: query.get('rankBy'), slices })
  const version = await requireVersion(ctx, id, 'VIEWER', 'DATASET')
  if (version.artifact.erasedAt) throw new ForgeError('NOT_FOUND', 'The dataset was erased.')
  const owner = version.artifact
  if (format === 'csv') return { owner, type: MEDIA_TYPES.csv, open: () => exportItemsAsCsv(ctx, version) }
  if (format === 'yaml') return { owner, type: 'application/yaml', open: () => exportItemsAsYaml(ctx, version) }
  if (format === 'jsonl' || format === null)
    return { owner, type: MEDIA_TYPES.jsonl, open: () => exportItemsAsJsonLines(ctx, version) }
  throw badInput('format must be jsonl, csv or yaml.', 'format')
}

export async function sendExport(
  request: IncomingMessage,
  response: ServerResponse,
  ctx: Context,
  id: string,
  query: URLSearchParams,
) {
  const { owner, type, open } = await findExport(ctx, id, query)
  async function send() {
    const body = await open()
    response.writeHead(200, { 'content-type': `${type}; charset=utf-8`, 'content-disposition': 'attachment' })
    await pipeline(request.method === 'HEAD' ? [] : body, response)
  }
  const { queues, signal } = ctx
  await queues.projectDownloads.run(owner.projectId, signal, () =>
    queues.organizationDownloads.run(owner.organizationId, signal, () => queues.serverDownloads.run('', signal, send)),
  )
}

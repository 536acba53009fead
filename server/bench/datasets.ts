// Importing and exporting items, beside PostgreSQL's own COPY of the same rows.
import fs from 'node:fs'
import path from 'node:path'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import { formatCount } from '@broks-forge/sdk/format'
import type pg from 'pg'
import { from as copyFrom, to as copyTo } from 'pg-copy-streams'
import { sink, uuidIn, withDatabase } from './database.ts'
import { beside, rounds, seconds, timed, type Rig, type Row } from './rig.ts'

const ITEMS = 100_000

const inputOf = (i: number) => `What is the status of order ${i} and when will it arrive?`
const expectedOf = (i: number) => `Order ${i} ships today`

function* linesOf(items: number, line: (i: number) => string, header = '') {
  yield header
  for (let at = 0; at < items; at += 1000)
    yield Array.from({ length: Math.min(1000, items - at) }, (_, i) => `${line(at + i + 1)}\n`).join('')
}

const FILES = {
  jsonl: (items: number) => linesOf(items, (i) => JSON.stringify({ input: inputOf(i), expected: expectedOf(i) })),
  csv: (items: number) => linesOf(items, (i) => `${inputOf(i)},${expectedOf(i)}`, 'input,expected\n'),
}

async function apiOf(rig: Rig) {
  // A first job makes the project.
  await rig.evaluate(await rig.agent(), 1, 1)
  const { post, query, save } = await rig.api()
  let datasets = 0

  return {
    save,
    async write(name: string, content: Iterable<string>) {
      const file = path.join(rig.folder, name)
      const text = Readable.from(content)
      await pipeline(name.endsWith('.gz') ? text.pipe(createGzip()) : text, fs.createWriteStream(file))
      return file
    },
    /** The upload and the mutation. Gives the version's id. */
    async load(file: string) {
      const upload = await post<{ id: string }>(
        `/uploads?name=${path.basename(file)}`,
        await fs.openAsBlob(file),
        'application/octet-stream',
      )
      const mutation = `mutation { createDataset(input: { project: "bench", name: "set ${++datasets}", version: { uploadId: "${upload.id}" } }) { activeVersion { id } } }`
      const { createDataset } = await query<{ createDataset: { activeVersion: { id: string } } }>(mutation)
      return createDataset.activeVersion.id
    },
  }
}

/** Into a version of one item, after that item, so that the foreign key is checked as it is for Forge. */
function copyIn(db: pg.Client, versionId: string) {
  const rows = [...linesOf(ITEMS, (i) => `${uuidIn(versionId)}\t${i + 1}\t${inputOf(i)}\tf\t${expectedOf(i)}\tf`)]
  const statement =
    'COPY "DatasetItem" ("versionId", sequence, input, "inputIsJson", expected, "expectedIsJson") FROM STDIN'
  return timed(() => pipeline(Readable.from(rows), db.query(copyFrom(statement))))
}

function copyOut(db: pg.Client, versionId: string) {
  const statement = `COPY (SELECT * FROM "DatasetItem" WHERE "versionId" = '${uuidIn(versionId)}' ORDER BY sequence) TO STDOUT`
  return timed(() => pipeline(db.query(copyTo(statement)), sink()))
}

export async function transfer(rig: Rig): Promise<Row[]> {
  const api = await apiOf(rig)
  const single = await api.write('single.csv', FILES.csv(1))
  const rows: Row[] = []
  await withDatabase(rig, async (db) => {
    for (const format of ['jsonl', 'csv'] as const) {
      const file = await api.write(`items.${format}`, FILES[format](ITEMS))
      let id = ''
      const imports = await rounds(3, async () => ({
        floor: await copyIn(db, await api.load(single)),
        forge: await timed(async () => (id = await api.load(file))),
      }))
      const exports = await rounds(5, async () => ({
        floor: await copyOut(db, id),
        forge: await timed(() => api.save(id, format)),
      }))
      rows.push(
        beside(`Import ${formatCount(ITEMS)} items, ${format}`, imports, 'COPY', 3),
        beside(`Export them, ${format}`, exports, 'COPY', 3),
      )
    }
  })
  return rows
}

export async function millions(rig: Rig): Promise<Row[]> {
  const api = await apiOf(rig)
  const rows: Row[] = []
  async function measure(work: string, run: () => Promise<unknown>) {
    let took = 0
    const peak = await rig.peakMegabytes(async () => (took = await timed(run)))
    rows.push([work, `${peak} MB at the peak, ${seconds(took)}`, '', 'target flat'])
  }
  for (const items of [ITEMS, 1_000_000]) {
    const file = await api.write('items.jsonl', FILES.jsonl(items))
    let id = ''
    await measure(`Import ${formatCount(items)} items`, async () => (id = await api.load(file)))
    await measure('Export them', () => api.save(id, 'jsonl'))
  }
  return rows
}

export async function refusals(rig: Rig): Promise<Row[]> {
  const api = await apiOf(rig)
  const sparse = await api.write('sparse.csv', [])
  fs.truncateSync(sparse, 501_000_000)
  const long = 'x'.repeat(100_000)
  const files = {
    '1,000,001 items, csv': await api.write('many.csv', FILES.csv(1_000_001)),
    '1,000,001 items, jsonl': await api.write('many.jsonl', FILES.jsonl(1_000_001)),
    'a file of 501 MB': sparse,
    'gzip that inflates to 600 MB': await api.write(
      'long.csv.gz',
      linesOf(6000, () => long, 'input\n'),
    ),
  }
  const rows: Row[] = []
  for (const [name, file] of Object.entries(files)) {
    let message = ''
    const took = await timed(() => api.load(file).catch((error: Error) => (message = error.message)))
    if (!message.includes('at most')) throw new Error(`${name} was not refused for its size: ${message}`)
    rows.push([`Refuse ${name}`, seconds(took), '', ''])
  }
  return rows
}

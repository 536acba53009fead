// Importing and exporting items, beside PostgreSQL's own COPY of the same rows.
import fs from 'node:fs'
import path from 'node:path'
import { Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import pg from 'pg'
import { from as copyFrom, to as copyTo } from 'pg-copy-streams'
import { count } from '../src/platform/text.ts'
import { median, ratio, rounds, seconds, timed, type Rig, type Row } from './rig.ts'

const ITEMS = 100_000

const sink = () => new Writable({ write: (_piece, _encoding, done) => done() })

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
  const authorization = `Bearer ${(await rig.forge(['key', 'create', '--project', 'bench'])).stdout.trim()}`
  const { origin } = new URL(rig.setUpLink)
  let datasets = 0

  async function post(target: string, body: string | Blob, type: string) {
    const response = await fetch(origin + target, {
      method: 'POST',
      body,
      headers: { authorization, 'content-type': type },
    })
    const reply = (await response.json()) as {
      id: string
      data: { createDataset: { activeVersion: { id: string } } }
      errors?: { message: string }[]
    }
    if (reply.errors) throw new Error(reply.errors[0]?.message)
    return reply
  }
  return {
    async write(name: string, content: Iterable<string>) {
      const file = path.join(rig.folder, name)
      const text = Readable.from(content)
      await pipeline(name.endsWith('.gz') ? text.pipe(createGzip()) : text, fs.createWriteStream(file))
      return file
    },
    /** The upload and the mutation. Gives the version's id. */
    async load(file: string) {
      const upload = await post(
        `/uploads?name=${path.basename(file)}`,
        await fs.openAsBlob(file),
        'application/octet-stream',
      )
      const query = `mutation { createDataset(input: { project: "bench", name: "set ${++datasets}", version: { uploadId: "${upload.id}" } }) { activeVersion { id } } }`
      return (await post('/graphql', JSON.stringify({ query }), 'application/json')).data.createDataset.activeVersion.id
    },
    async save(id: string, format: string) {
      const response = await fetch(`${origin}/exports/${id}?format=${format}`, { headers: { authorization } })
      if (!response.ok || !response.body) throw new Error(await response.text())
      await pipeline(response.body, sink())
    },
  }
}

async function connect({ dataDir }: Rig) {
  const read = (...names: string[]) => fs.readFileSync(path.join(dataDir, ...names), 'utf8')
  const client = new pg.Client({
    host: '127.0.0.1',
    port: Number(read('postgres', 'postmaster.pid').split('\n')[3]),
    user: 'forge',
    password: JSON.parse(read('secrets.json')).databasePassword,
    database: 'postgres',
  })
  await client.connect()
  return client
}

const uuidIn = (id: string) => id.split(':')[1]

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

function compared(work: string, results: { forge: number; floor: number }[]): Row {
  const of = (pick: (result: (typeof results)[number]) => number) => median(results.map(pick))
  return [
    work,
    seconds(of(({ forge }) => forge)),
    `${seconds(of(({ floor }) => floor))}, COPY`,
    ratio(
      of(({ forge, floor }) => forge / floor),
      3,
    ),
  ]
}

export async function transfer(rig: Rig): Promise<Row[]> {
  const api = await apiOf(rig)
  const db = await connect(rig)
  const single = await api.write('single.csv', FILES.csv(1))
  const rows: Row[] = []
  try {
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
        compared(`Import ${count(ITEMS)} items, ${format}`, imports),
        compared(`Export them, ${format}`, exports),
      )
    }
  } finally {
    await db.end()
  }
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
    await measure(`Import ${count(items)} items`, async () => (id = await api.load(file)))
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

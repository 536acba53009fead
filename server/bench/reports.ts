// Reports of large jobs, beside PostgreSQL's own COPY of the same rows.
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import pg from 'pg'
import { to as copyTo } from 'pg-copy-streams'
import { median, ratio, rounds, seconds, timed, type Job, type Rig, type Row } from './rig.ts'

const sink = () => new Writable({ write: (_piece, _encoding, done) => done() })

async function connect({ dataDir }: Rig) {
  const read = (...names: string[]) => fs.readFileSync(path.join(dataDir, ...names), 'utf8')
  const port = Number(read('postgres', 'postmaster.pid').split('\n')[3])
  const password = JSON.parse(read('secrets.json')).databasePassword
  const client = new pg.Client({ host: '127.0.0.1', port, user: 'forge', password, database: 'postgres' })
  await client.connect()
  return client
}

/** Two jobs with three metrics, and a check of them. `answer` replaces the echo of a call where it gives a text. */
async function subjectsOf(rig: Rig, items: number, concurrency: number, answer: (call: number) => string | false) {
  let calls = 0
  const url = await rig.agent((echo, response) => {
    const output = answer(++calls)
    if (output === false) echo()
    else response.setHeader('content-type', 'application/json').end(JSON.stringify({ output }))
  })
  const metrics = [{ type: 'EXACT_MATCH' }, { type: 'CONTAINS', value: 'case' }, { type: 'NON_EMPTY' }]
  const file = { project: 'bench', agent: { name: 'echo', url }, dataset: rig.writeItems(items), metrics, concurrency }
  fs.writeFileSync(path.join(rig.folder, 'forge.yaml'), JSON.stringify({ ...file, gate: { minPassRate: 0 } }))
  const evaluate = async () => (JSON.parse((await rig.forge(['eval', '--json'])).stdout) as Job).id
  const [baseline, job] = [await evaluate(), await evaluate()]
  const input = `{ name: "check", baselineId: "${baseline}", candidateId: "${job}" }`
  const { stdout } = await rig.forge(['query', `mutation { createRegressionCheck(input: ${input}) { id } }`])
  return { baseline, job, check: /regression-check:[\w-]+/.exec(stdout)?.[0] ?? stdout }
}

const uuidIn = (id: string) => `'${id.split(':')[1]}'`

const withItems = (
  job: string,
) => `"Run" r JOIN "DatasetItem" i ON i.sequence = r.sequence AND r."jobId" = ${uuidIn(job)}
  AND i."versionId" = (SELECT "datasetVersionId" FROM "EvaluationJob" WHERE id = ${uuidIn(job)})`

async function measure(rig: Rig, what: string, subjects: Awaited<ReturnType<typeof subjectsOf>>, times: number) {
  const { baseline, job, check } = subjects
  const authorization = `Bearer ${(await rig.forge(['key', 'create', '--project', 'bench'])).stdout.trim()}`
  async function save(id: string, format: string) {
    const address = `${new URL(rig.setUpLink).origin}/exports/${id}?format=${format}`
    const response = await fetch(address, { headers: { authorization } })
    if (!response.ok || !response.body) throw new Error(await response.text())
    await pipeline(response.body, sink())
  }
  const both = `${withItems(job)} JOIN "Run" b ON b."jobId" = ${uuidIn(baseline)} AND b.sequence = r.sequence`
  const reports = [
    { name: `A job of ${what}`, id: job, from: withItems(job), formats: ['jsonl', 'json', 'csv', 'html', 'junit'] },
    { name: 'A check of two such jobs', id: check, from: both, formats: ['json', 'csv', 'html'] },
  ]
  const rows: Row[] = [['Memory before these reports', `${await rig.peakMegabytes(async () => {})} MB`, '', '']]
  const db = await connect(rig)
  try {
    // Without statistics, the floor's join could get a plan that flatters Forge.
    await db.query('ANALYZE')
    for (const { name, id, from, formats } of reports) {
      const copy = `COPY (SELECT * FROM ${from} ORDER BY r.sequence, r.trial) TO STDOUT`
      for (const format of formats) {
        const results = await rounds(times, async () => ({
          floor: await timed(() => pipeline(db.query(copyTo(copy)), sink())),
          forge: await timed(() => save(id, format)),
        }))
        const peak = await rig.peakMegabytes(() => save(id, format))
        const of = (pick: (result: (typeof results)[number]) => number) => median(results.map(pick))
        const [forge, floor] = [of((result) => result.forge), of((result) => result.floor)]
        const gap = of((result) => result.forge / result.floor)
        rows.push([`${name}, ${format}`, `${seconds(forge)}, ${peak} MB`, `${seconds(floor)}, COPY`, ratio(gap, 3)])
      }
    }
  } finally {
    await db.end()
  }
  return rows
}

export async function reports(rig: Rig) {
  const subjects = await subjectsOf(rig, 100_000, 64, (call) => call % 11 === 0 && 'I do not know.')
  return measure(rig, '100,000 runs', subjects, 3)
}

export async function longReports(rig: Rig) {
  const output = randomBytes(2_250_000).toString('base64')
  return measure(rig, '200 runs of 3 MB', await subjectsOf(rig, 200, 2, () => output), 1)
}

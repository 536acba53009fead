// Reports of large jobs, beside PostgreSQL's own COPY of the same rows.
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import type pg from 'pg'
import { to as copyTo } from 'pg-copy-streams'
import { freezeStatistics, sink, uuidIn, withDatabase, withOwnStatistics } from './database.ts'
import { beside, rounds, timed, type Job, type Rig, type Row } from './rig.ts'

/** Two jobs with three metrics, and a check of them. `answer` replaces the echo of a call where it gives a text. */
async function subjectsOf(rig: Rig, items: number, concurrency: number, answer: (call: number) => string | false) {
  await rig.evaluate(await rig.agent(), 100, 8)
  await withDatabase(rig, freezeStatistics)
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

const withItems = (
  job: string,
) => `"Run" r JOIN "DatasetItem" i ON i.sequence = r.sequence AND r."jobId" = '${uuidIn(job)}'
  AND i."versionId" = (SELECT "datasetVersionId" FROM "EvaluationJob" WHERE id = '${uuidIn(job)}')`

async function measure(rig: Rig, what: string, subjects: Awaited<ReturnType<typeof subjectsOf>>, times: number) {
  const { baseline, job, check } = subjects
  const { save } = await rig.api()
  const both = `${withItems(job)} JOIN "Run" b ON b."jobId" = '${uuidIn(baseline)}' AND b.sequence = r.sequence`
  const reports = [
    { name: `A job of ${what}`, id: job, from: withItems(job), formats: ['jsonl', 'json', 'csv', 'html', 'junit'] },
    { name: 'A check of two such jobs', id: check, from: both, formats: ['json', 'csv', 'html'] },
  ]
  const rows: Row[] = [['Memory before these reports', `${await rig.peakMegabytes(async () => {})} MB`, '', '']]
  async function addRows(db: pg.Client) {
    for (const { name, id, from, formats } of reports) {
      const copy = `COPY (SELECT * FROM ${from} ORDER BY r.sequence, r.trial) TO STDOUT`
      for (const format of formats) {
        const results = await rounds(times, async () => ({
          floor: await timed(() => pipeline(db.query(copyTo(copy)), sink())),
          forge: await timed(() => save(id, format)),
        }))
        const peak = await rig.peakMegabytes(() => save(id, format))
        const [work, forge, floor, result] = beside(`${name}, ${format}`, results, 'COPY', 3)
        rows.push([work, `${forge}, ${peak} MB`, floor, result])
      }
    }
  }
  await withDatabase(rig, (db) => withOwnStatistics(db, () => addRows(db)))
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

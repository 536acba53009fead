// Erasing a large job, beside one UPDATE of as many runs, and what other reads take meanwhile.
import { setTimeout as sleep } from 'node:timers/promises'
import { formatCount } from '@broks-forge/sdk/format'
import { uuidIn, withDatabase } from './database.ts'
import { median, seconds, timed, type Rig, type Row } from './rig.ts'

const RUNS = 100_000

const spread = (times: number[]) => `${seconds(median(times))}; ${seconds(Math.max(...times))}`

export async function erasure(rig: Rig): Promise<Row[]> {
  const url = await rig.agent()
  const { job: small } = await rig.evaluate(url, 1000, 64)
  const { job: large } = await rig.evaluate(url, RUNS, 64)
  const { query } = await rig.api()
  const page = `{ evaluationJob(id: "${small.id}") { summary { passRate } runs { nodes { id outcome output } } } }`
  async function reads(goesOn: (round: number) => boolean) {
    const times: number[] = []
    while (goesOn(times.length)) times.push(await timed(() => query(page)).finally(() => sleep(50)))
    return times
  }
  async function erase(id: string) {
    let isErasing = true
    const erasing = rig.forge(['erase', id, '--yes']).finally(() => (isErasing = false))
    return { times: await reads(() => isErasing), took: (await erasing).seconds }
  }
  await reads((round) => round < 5)
  const idle = await reads((round) => round < 40)
  const floor = await withDatabase(rig, async (db) => {
    await db.query('BEGIN')
    const update = `UPDATE "Run" SET output = '[erased]' WHERE "jobId" = $1`
    return timed(() => db.query(update, [uuidIn(large.id)])).finally(() => db.query('ROLLBACK'))
  })
  const job = await erase(large.id)
  const { node } = await query<{ node: { dataset: { id: string; project: { id: string } } } }>(
    `{ node(id: "${large.datasetVersion.id}") { ... on DatasetVersion { dataset { id project { id } } } } }`,
  )
  const dataset = await erase(node.dataset.id)
  const project = await rig.forge(['erase', node.dataset.project.id, '--yes'])
  return [
    [
      `\`forge erase\` of a job of ${formatCount(RUNS)} runs`,
      seconds(job.took),
      `${seconds(floor)}, one UPDATE of their outputs`,
      `${(job.took / floor).toFixed(2)}×`,
    ],
    ["Another job's page meanwhile: median; slowest", spread(job.times), `${spread(idle)}, idle`, ''],
    [`Its dataset of ${formatCount(RUNS)} items, with the job`, seconds(dataset.took), '', ''],
    ["Another job's page meanwhile: median; slowest", spread(dataset.times), `${spread(idle)}, idle`, ''],
    ['Its project', seconds(project.seconds), '', ''],
  ]
}

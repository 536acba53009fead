// Jobs that strain a worker, and what another project's reads take meanwhile.
import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { sendJson, type Manner } from './agents.ts'
import { median, seconds, timed, type Rig, type Row } from './rig.ts'

const READ = '{ project(slug: "bench") { agents { nodes { name state } } } }'

async function strain(rig: Rig, work: string, manner: Manner, items: number, settings: object): Promise<Row> {
  await rig.evaluate(await rig.agent(), 20, 16)
  const { query } = await rig.api()
  let calls = 0
  const url = await rig.agent((...call) => {
    calls++
    manner(...call)
  })
  const reads: number[] = []
  const job = { isRunning: true, seconds: 0 }
  const reading = (async () => {
    for (; job.isRunning; await sleep(100)) reads.push(await timed(() => query(READ)))
  })()
  const megabytes = await rig
    .peakMegabytes(async () => {
      job.seconds = (await rig.evaluate(url, items, items, { project: 'strained', ...settings })).seconds
    })
    .finally(() => (job.isRunning = false))
  await reading
  const read = `another project's read: ${seconds(median(reads))}, at worst ${seconds(Math.max(...reads))}`
  return [work, `${seconds(job.seconds)}, ${megabytes} MB, ${calls} calls`, read, '']
}

export async function largeReplies(rig: Rig) {
  const body = Buffer.from(JSON.stringify({ output: randomBytes(4_750_000).toString('hex').replaceAll('0', ' ') }))
  const manner: Manner = (_echo, response) => void response.setHeader('content-type', 'application/json').end(body)
  const metrics = [{ type: 'NON_EMPTY' }, { type: 'CONTAINS', value: 'absent', negate: true }]
  return [await strain(rig, '256 replies of 9.5 MB at once', manner, 256, { metrics })]
}

const nested = (depth: number): object => (depth === 0 ? { kind: 'none' } : { kind: 'b', next: nested(depth - 1) })

export async function runawayGrading(rig: Rig) {
  const anyOf = ['a', 'b'].map((kind) => ({ properties: { next: { $ref: '#' }, kind: { const: kind } } }))
  const metrics = [{ type: 'NON_EMPTY' }, { type: 'JSON_VALID', schema: { anyOf } }]
  const manner: Manner = (_echo, response) => sendJson(response, { output: JSON.stringify(nested(40)) })
  return [await strain(rig, '16 answers that a schema takes for ever on', manner, 16, { metrics, passThreshold: 0.5 })]
}

// How long one project's read takes while another project loads the server as heavily as it can.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import http, { type IncomingMessage } from 'node:http'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'
import { formatCount } from '@broks-forge/sdk/format'
import { childUuid } from '../src/platform/ids.ts'
import type { apiAt } from './api.ts'
import { withDatabase } from './database.ts'
import { fillEstate, TENTH } from './estate.ts'
import { FILES, spanBatch, times } from './neighbour-files.ts'
import { median, rounds, seconds, timed, type Rig, type Row } from './rig.ts'

type Api = ReturnType<typeof apiAt>

/** Shrinks every file and job, for a quick run. */
const SCALE = Number(process.env.FORGE_BENCH_SCALE ?? 1)
/** A pattern for the names of the loads to run. */
const ONLY = new RegExp(process.env.FORGE_BENCH_LOADS ?? '')

const BYTES = 79_000_000 * SCALE
const RUNS = 100_000 * SCALE
const MB = (bytes: number) => `${Math.round(bytes / 1e6)} MB`

const READ = `{ project(slug: "quiet") { agents { nodes { name activeVersion { number } } }
  evaluationJobs { nodes { status summary { passRate } } } } }`
const WATCHED = 'status statusReason progress { running finished } summary { passRate } gate { outcome }'

/** Gives what is worth saying of how it went. */
type Load = () => Promise<string | void>

const atOnce = <T>(copies: number, work: (index: number) => Promise<T>) => Promise.all(times(copies, work))

let names = 0

function importing(version: string, project = 'bench') {
  const input = `project: "${project}", name: "set ${++names}", version: { ${version} }`
  return `createDataset(input: { ${input} }) { activeVersion { id } }`
}

async function importText(api: Api, content: string, project?: string) {
  const query = `mutation ($text: String!) { ${importing('format: JSONL, text: $text', project)} }`
  await api.post('/graphql', JSON.stringify({ query, variables: { text: content } }), 'application/json')
}

const upload = async (api: Api, name: string, file: Blob) =>
  (await api.post<{ id: string }>(`/uploads?name=${name}`, file, 'application/octet-stream')).id

/** Without `fetch`, which gives up on a reply after five minutes, and reads ahead. */
async function send({ origin, authorization }: Api, path: string, query?: string, accept = 'application/json') {
  const headers = { authorization, accept, 'content-type': 'application/json' }
  const request = http.request(origin + path, { method: query ? 'POST' : 'GET', headers, agent: false })
  request.end(query && JSON.stringify({ query }))
  return ((await once(request, 'response')) as [IncomingMessage])[0]
}

async function slowQuery(api: Api, query: string) {
  const reply = await text(await send(api, '/graphql', query))
  assert.doesNotMatch(reply, /"errors"/)
}

function importLoads(api: Api, quiet: Api): Record<string, () => Promise<Load>> {
  const files =
    (format: keyof typeof FILES, copies: number, operation = importing) =>
    async (): Promise<Load> => {
      const file = new Blob([await FILES[format](BYTES)])
      const records = format === 'json' ? 'records: "$.cases.all[*]"' : ''
      return async () => {
        const all = atOnce(copies, async () => {
          const fields = operation(`uploadId: "${await upload(api, `items.${format}`, file)}" ${records}`)
          await slowQuery(api, `${operation === importing ? 'mutation' : 'query'} { ${fields} }`)
        })
        await sleep(10_000 * SCALE)
        const small = await timed(() => importText(quiet, FILES.jsonl(20_000), 'quiet'))
        await all
        return `its import of 100 items ${seconds(small)}`
      }
    }
  const previewing = (version: string) => `datasetPreview(input: { ${version} }) { columns }`
  return {
    [`14 imports of ${MB(BYTES)}, JSON Lines`]: files('jsonl', 14),
    '4 imports of those items, CSV': files('csv', 4),
    '4 imports of those items, JSON with `records`': files('json', 4),
    '4 imports of those items, Parquet': files('parquet', 4),
    '4 imports of those items, XLSX': files('xlsx', 4),
    '4 previews of that workbook': files('xlsx', 4, previewing),
    [`14 imports of ${MB(9e6 * SCALE)} of text, through GraphQL`]: async () => {
      const content = FILES.jsonl(9e6 * SCALE)
      return async () => void (await atOnce(14, () => importText(api, content)))
    },
  }
}

function jobLoads(rig: Rig, api: Api): Record<string, () => Promise<Load>> {
  const evaluate = async () => (await rig.evaluate(await rig.agent(), RUNS, 64)).job
  let made: Promise<Awaited<ReturnType<typeof evaluate>>[]> | undefined
  async function largeJobs() {
    const [first, second] = await (made ??= rounds(2, evaluate))
    return first && second ? ([first, second] as const) : assert.fail()
  }
  const starting = (job: Awaited<ReturnType<typeof evaluate>>, options: string) =>
    `mutation { job: startEvaluation(input: { agentVersionId: "${job.agentVersion.id}",
      datasetVersionId: "${job.datasetVersion.id}", ${options} }) { id } }`

  const subscriptions = (keys: number) => async (): Promise<Load> => {
    const { job } = await rig.evaluate(await rig.agent((echo) => void setTimeout(echo, 100)), 1200, 256)
    const newKey = `mutation { createApiKey(input: { project: "bench", role: VIEWER }) { secret } }`
    const clients = await rounds(keys, async () => {
      const { createApiKey } = await rig.asOwner().query<{ createApiKey: { secret: string } }>(newKey)
      return { ...api, authorization: `Bearer ${createApiKey.secret}` }
    })
    return async () => {
      const { id } = (await api.query<{ job: { id: string } }>(starting(job, 'concurrency: 8'))).job
      const query = `subscription { evaluationJob(id: "${id}") { ${WATCHED} } }`
      const streams = await atOnce(500, async (i) =>
        text(await send(clients[i % keys] as Api, '/graphql', query, 'text/event-stream')),
      )
      for (const stream of streams) assert.match(stream, /COMPLETED/)
      return `${median(streams.map((stream) => stream.split('event: next').length - 1))} events each`
    }
  }

  return {
    '500 subscriptions to a job of 15 s, one key': subscriptions(1),
    '500 subscriptions, a key each': subscriptions(500),
    [`14 comparisons of ${formatCount(RUNS)} runs`]: async () => {
      const [before, after] = await largeJobs()
      const query = `{ comparison(baseline: "${before.id}", candidate: "${after.id}") { verdict items { nodes { key } } } }`
      return async () => void (await atOnce(14, () => slowQuery(api, query)))
    },
    [`4 baseline files of ${formatCount(RUNS)} runs`]: async () => {
      const [job] = await largeJobs()
      const small = (await rig.evaluate(await rig.agent(), 1, 1)).job
      const exported = await text(await send(api, `/exports/${job.id}?format=json`))
      const start = async (i: number) => {
        const id = await upload(api, 'baseline.json', new Blob([exported, ' '.repeat(i)]))
        await slowQuery(api, starting(small, `gate: { baseline: "${id}" }`))
      }
      return async () => void (await atOnce(4, start))
    },
    [`4 batches of ${formatCount(RUNS * 0.7)} spans`]: async () => {
      const [job] = await largeJobs()
      const traceIdOf = (run: number) => childUuid(job.id, run).replace(/^evaluation:|-/g, '')
      const batches = times(4, (batch) => new Blob([spanBatch(traceIdOf, RUNS * 0.7, batch)]))
      return async () => {
        await Promise.all(batches.map((batch) => api.post('/v1/traces', batch, 'application/json')))
        return `${MB(batches[0]?.size ?? 0)} each`
      }
    },
    '60 stalled exports of 500 outputs of 100 KB': async () => {
      const long = await rig.agent((_, response, input) => response.end(JSON.stringify({ output: input.padEnd(1e5) })))
      const { job } = await rig.evaluate(long, 500, 16, { metrics: [{ type: 'NON_EMPTY' }] })
      return async () => {
        let responses: IncomingMessage[] = []
        const took = await timed(async () => (responses = await atOnce(60, () => send(api, `/exports/${job.id}`))))
        await sleep(5000)
        for (const response of responses) response.destroy()
        return `${responses.filter(({ statusCode }) => statusCode === 429).length} refused within ${seconds(took)}`
      }
    },
  }
}

/** Lists of precedents are estimated at a fifth of their size, and one agent's long history fills them. */
async function costRefusal(rig: Rig): Promise<Load> {
  const owner = rig.asOwner()
  const { organizations } = await owner.query<{ organizations: { nodes: { id: string }[] } }>(
    '{ organizations { nodes { id } } }',
  )
  const { createProject } = await owner.query<{ createProject: { id: string } }>(
    `mutation { createProject(input: { organizationId: "${organizations.nodes[0]?.id}", name: "history" }) { id } }`,
  )
  const shape = { ...TENTH, agents: 1, agentVersions: 2, prompts: 1, datasets: 1, jobs: 1000, items: 20 }
  const samples = await withDatabase(rig, (db) => fillEstate(db, createProject.id, shape))
  const nested = `${'precedents { nodes { job { '.repeat(4)} id ${'} } }'.repeat(4)}`
  const query = `{ evaluationJob(id: "${samples.at(-1)?.job}") { ${nested} } }`
  return async () => {
    const took = await rounds(5, () => timed(() => assert.rejects(owner.query(query), /The query (would )?cost more/)))
    return `refused in ${seconds(median(took))}, at worst ${seconds(Math.max(...took))}`
  }
}

async function whileReading(quiet: Api, work: () => Promise<unknown>) {
  const { origin, authorization } = quiet
  const reader = new Worker(new URL('neighbour-reader.mjs', import.meta.url), {
    workerData: { origin, authorization, query: READ },
    execArgv: [],
  })
  try {
    await once(reader, 'message')
    await work()
    reader.postMessage('stop', [])
    return ((await once(reader, 'message')) as [number[]])[0]
  } finally {
    await reader.terminate()
  }
}

export async function* neighbours(rig: Rig): AsyncIterable<Row> {
  for (const project of ['bench', 'quiet']) await rig.evaluate(await rig.agent(), 10, 1, { project })
  const [api, quiet] = [await rig.api(), await rig.api('quiet')]
  const loads: Record<string, () => Promise<Load>> = {
    Nothing: async () => () => sleep(3000),
    'A query that reaches the cost limit, 5 times': () => costRefusal(rig),
    ...jobLoads(rig, api),
    ...importLoads(api, quiet),
  }
  for (const [name, prepare] of Object.entries(loads).filter(([each]) => ONLY.test(each))) {
    const load = await prepare()
    let [took, peak, remark] = [0, 0, '']
    const reads = await whileReading(quiet, async () => {
      peak = await rig.peakMegabytes(async () => (took = await timed(async () => (remark = (await load()) ?? ''))))
    })
    const result = `The other project's read: median ${seconds(median(reads))}, worst ${seconds(Math.max(...reads))}`
    yield [name, `${seconds(took)}, ${peak} MB at the peak`, remark, `${result} (target 1 s)`]
  }
}

// Jobs of other shapes than the usual one, each beside a bare loop that makes as many calls to the same agent.
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { sendJson, type Manner } from './agents.ts'
import { bareLoop } from './jobs.ts'
import { beside, median, rounds, seconds, timed, type Rig, type Row } from './rig.ts'

const CONCURRENCY = 64

interface Shape {
  manner?: Manner
  items: number
  callsPerItem?: number
  settings(url: string): object
}

/** Words that do not repeat, so that it compresses about as well as prose. */
const prose = (bytes: number) =>
  randomBytes(bytes / 2)
    .toString('hex')
    .replaceAll('0', ' ')
const LONG = prose(50_000)

const chunkOf = (content: string) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`

const streamed: Manner = (_echo, response, input) => {
  response.setHeader('content-type', 'text/event-stream').write(chunkOf(input ?? 'case'))
  for (let word = 0; word < 100; word++) response.write(chunkOf(` word${word}`))
  response.end('data: [DONE]\n\n')
}

const completionOf = (content: string) => ({
  id: 'chat-1',
  model: 'gpt-4o-mini',
  choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 200, completion_tokens: 20 },
})

/** A call with no `input` is one to the model's API. */
const alsoModel =
  (content: string): Manner =>
  (echo, response, input) =>
    input ? echo() : sendJson(response, completionOf(content))

const providerAt = (url: string, name: string) => [{ name, type: 'CUSTOM', url: `${url}v1`, model: 'gpt-4o-mini' }]
const CONTAINS = { type: 'CONTAINS', value: 'case' }
const lenient = { metrics: [CONTAINS, { type: 'NON_EMPTY' }, { type: 'REGEX_MATCH', pattern: '^case' }] }

const SHAPES: Record<string, Shape> = {
  '2,000 outputs of 50 KB': {
    manner: (_echo, response, input) => sendJson(response, { output: `${input} ${LONG}` }),
    items: 2000,
    settings: () => lenient,
  },
  '2,000 outputs of 50 KB, each searched to its end': {
    manner: (_echo, response, input) => sendJson(response, { output: `${LONG} ${input}` }),
    items: 2000,
    settings: () => ({ metrics: [CONTAINS, { type: 'REGEX_MATCH', pattern: '\\bcase-\\d+' }] }),
  },
  '2,000 streams of 100 pieces': { manner: streamed, items: 2000, settings: () => lenient },
  '2,000 items, five trials': { items: 2000, callsPerItem: 5, settings: () => ({ trials: 5 }) },
  '5,000 items with a judge': {
    manner: alsoModel('{"reason":"It is right.","score":1}'),
    items: 5000,
    callsPerItem: 2,
    settings: (url) => ({
      providers: providerAt(url, 'judge'),
      metrics: [{ type: 'LLM_JUDGE', provider: 'judge', rubric: 'Correct' }],
    }),
  },
  '10,000 items put to a model': {
    manner: alsoModel('case'),
    items: 10_000,
    settings: (url) => ({
      ...lenient,
      providers: providerAt(url, 'model'),
      agent: { name: 'model', provider: 'model' },
    }),
  },
  '10,000 JSON outputs, with a prompt and a schema': {
    manner: (_echo, response, input) => sendJson(response, { output: { answer: input, sources: [1, 2, 3] } }),
    items: 10_000,
    settings: () => ({
      prompt: { name: 'long', template: `${prose(2000)}\n{{input}}` },
      metrics: [{ type: 'JSON_VALID', schema: { type: 'object', required: ['answer'] } }],
    }),
  },
}

export async function shapes(rig: Rig) {
  const rows: Row[] = []
  for (const [name, { manner, items, callsPerItem = 1, settings }] of Object.entries(SHAPES)) {
    const url = await rig.agent(manner)
    const results = await rounds(3, async () => ({
      floor: await bareLoop(rig, url, items * callsPerItem, CONCURRENCY),
      forge: (await rig.evaluate(url, items, CONCURRENCY, settings(url))).seconds,
    }))
    rows.push(beside(name, results, 'bare loop', 5))
  }
  return rows
}

/** 2,000 conversations of five turns, to an agent that keeps its own history and to one that is sent it. */
export async function* conversations(rig: Rig): AsyncIterable<Row> {
  const url = await rig.agent()
  let made = 0
  function writeDataset() {
    const toItem = (item: number) => ({
      turns: [1, 2, 3, 4, 5].map((turn) => ({ user: `case-${item}${turn}` })),
      expected: `case-${item}5`,
    })
    const lines = Array.from({ length: 2000 }, (_, item) => JSON.stringify(toItem(item)))
    fs.writeFileSync(path.join(rig.folder, 'talks.jsonl'), lines.join('\n'))
    return { name: `talks-${made++}`, file: 'talks.jsonl', turns: 'turns' }
  }
  for (const key of ['session', 'messages']) {
    const agent = { name: key, url, body: { input: '{{input}}', [key]: `{{run.${key}}}` } }
    let results: Record<'floor' | 'forge', number>[] = []
    const peak = await rig.peakMegabytes(async () => {
      results = await rounds(5, async () => ({
        floor: await bareLoop(rig, url, 10_000, CONCURRENCY),
        forge: (await rig.evaluate(url, 2000, CONCURRENCY, { agent, dataset: writeDataset() })).seconds,
      }))
    })
    yield beside(
      `2,000 conversations of five turns, by run.${key}, in ${Math.round(peak)} MB`,
      results,
      'bare loop',
      2.5,
    )
  }
}

/** 300 jobs of 20 items, started through GraphQL by 20 clients at once. */
export async function smallJobs(rig: Rig): Promise<Row[]> {
  const url = await rig.agent()
  const { job } = await rig.evaluate(url, 20, 16)
  const { query } = await rig.api()
  const input = `{ agentVersionId: "${job.agentVersion.id}", datasetVersionId: "${job.datasetVersion.id}" }`
  const start = () => query(`mutation { startEvaluation(input: ${input}) { id } }`)
  const COMPLETED = '{ project(slug: "bench") { evaluationJobs(status: COMPLETED) { totalCount } } }'
  const completed = async () =>
    (await query<{ project: { evaluationJobs: { totalCount: number } } }>(COMPLETED)).project.evaluationJobs.totalCount
  async function runAll() {
    const goal = (await completed()) + 300
    await Promise.all(Array.from({ length: 20 }, () => rounds(15, start)))
    while ((await completed()) < goal) await sleep(50)
  }
  const results = await rounds(3, async () => ({
    floor: await bareLoop(rig, url, 6000, CONCURRENCY),
    forge: await timed(runAll),
  }))
  return [beside('300 jobs of 20 items', results, 'bare loop', 4)]
}

/** What the pages read, on an idle server and while it runs 200,000 items against an instant agent. */
export async function busyReads(rig: Rig): Promise<Row[]> {
  const url = await rig.agent()
  const { job } = await rig.evaluate(url, 1000, CONCURRENCY)
  const { query } = await rig.api()
  const SUMMARY = 'status progress { finished } summary { passRate latencyMs { p95 } metrics { passRate } }'
  const jobPage = (id: string) => `{ evaluationJob(id: "${id}") { ${SUMMARY} runs { nodes { id outcome output } } } }`
  const newest = async () =>
    (
      await query<{ project: { evaluationJobs: { nodes: { id: string }[] } } }>(
        '{ project(slug: "bench") { evaluationJobs(first: 1) { nodes { id } } } }',
      )
    ).project.evaluationJobs.nodes[0]?.id ?? ''
  const reads = {
    'A list of agents': () => '{ project(slug: "bench") { agents { nodes { name state stateReason } } } }',
    'A finished job with 50 runs': () => jobPage(job.id),
    'The large job itself': jobPage,
  }
  async function measure(goesOn: (round: number) => boolean) {
    const times = Object.values(reads).map((): number[] => [])
    const id = await newest()
    for (let round = 0; goesOn(round); round++) {
      for (const [index, read] of Object.values(reads).entries()) times[index]?.push(await timed(() => query(read(id))))
      await sleep(200)
    }
    return times.map((all) => `${seconds(median(all))}; ${seconds(Math.max(...all))}`)
  }
  let isRunning = true
  const running = rig.evaluate(url, 200_000, CONCURRENCY).finally(() => (isRunning = false))
  while ((await newest()) === job.id) await sleep(100)
  const busy = await measure(() => isRunning)
  await running
  const idle = await measure((round) => round < 20)
  return Object.keys(reads).map((name, i) => [`${name}: median; slowest`, `${busy[i]}`, `${idle[i]}, idle`, ''])
}

// A user's file, which the package's types must accept, but for the lines that are marked.
import { assertPassed, createClient, evaluate, graphql } from 'broks-forge'
import type { AgentFunction, EvaluateOptions, JobReport, MetricOptions, Message, Scorer } from 'broks-forge'

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
declare function is<Wanted>(): <Given>(value: Given, ...wrong: Same<Given, Wanted> extends true ? [] : [never]) => true

interface Case {
  input: { order: number }
  expected?: string
  topic: string
}
declare const cases: readonly Case[]
const base = { project: 'support', dataset: { name: 'cases', items: ['a'] } }
const short: Scorer = ({ output }) => output.length < 7
const echo: AgentFunction = async (input, { signal }) => (signal.aborted ? '' : input)
const metrics: MetricOptions[] = [
  { type: 'CODE', score: short },
  { type: 'CONTAINS', value: ['a'] },
]

export async function check() {
  const job = await evaluate({
    project: 'support',
    agent: { name: 'bot', run: (input, { columns }) => is<{ order: number }>()(input) && is<string>()(columns.topic) },
    dataset: { name: 'cases', items: cases },
    metrics: [
      { type: 'CODE', score: ({ output, expected }) => is<string>()(output) && is<string | null>()(expected) },
      { type: 'CODE', score: short },
      ...metrics,
    ],
    gate: { baseline: 'active' },
  })
  is<JobReport>()(job)
  is<number | null>()(job.summary.passRate)
  assertPassed(job)

  await evaluate({ ...base, agent: { name: 'bot', run: echo }, metrics })
  await evaluate({
    project: 'p',
    agent: { name: 'bot', run: (input) => is<string>()(input) },
    dataset: { name: 'd', file: 'a.csv' },
  })
  await evaluate({
    project: 'p',
    agent: { name: 'bot', run: (input) => is<string>()(input) },
    dataset: { name: 'd', items: [{ input: 'a', expected: 'b' }, { input: 'c' }, { turns: ['a'] }, 'd'] },
  })
  await evaluate({
    project: 'p',
    agent: { name: 'bot', run: (input) => is<string>()(input) },
    dataset: { name: 'd', items: cases },
    prompt: { name: 'p', template: '{{input}}' },
  })
  await evaluate({
    ...base,
    agent: { name: 'bot', run: (input) => is<Message[]>()(input) },
    prompt: { name: 'p', messages: [{ role: 'system', content: 'a' }, '{{run.messages}}'] },
  })
  await evaluate<Case>({
    project: 'p',
    agent: { name: 'bot', run: (input) => input.order },
    dataset: { name: 'd', file: 'a.jsonl' },
  })
  const options = {
    ...base,
    agent: { name: 'bot', run: (input) => input.trim() },
    metrics: [{ type: 'NON_EMPTY' }],
  } satisfies EvaluateOptions
  await evaluate({ ...options, resume: job.id })

  const grid = await evaluate({
    ...base,
    matrix: { models: ['a'], agents: [{ name: 'a', run: (input, { model }) => is<string>()(input) && `${model}` }] },
  })
  is<JobReport | undefined>()(grid.leaderboard.entries.at(0)?.job)
  assertPassed(grid)
  is<number>()((await evaluate({ ...options, where: { topic: ['a', 1] }, dryRun: true })).calls.high)

  // @ts-expect-error
  await evaluate({ ...options, metrcs: [] })
  // @ts-expect-error
  await evaluate({ ...options, metrics: [{ type: 'LATENCY' }] })
  // @ts-expect-error
  await evaluate({ ...options, metrics: [{ type: 'CODE', score: () => 'yes' }] })
  // @ts-expect-error
  await evaluate({ ...options, agent: { name: 'bot', run: (input: number) => input } })
  // @ts-expect-error
  assertPassed(evaluate(options))

  const client = createClient()
  const TOTAL = graphql('query ($id: ID!) { evaluationJob(id: $id) { summary { total } } }')
  is<number | undefined>()((await client.query(TOTAL, { id: job.id })).evaluationJob?.summary.total)
  is<unknown>()(await client.query('{ __typename }'))
  await client.query('query ($id: ID!) { x }', { id: 1 })
  await client.query(graphql('{ __typename }'))
  // @ts-expect-error
  await client.query(TOTAL)
  // @ts-expect-error
  await client.query(TOTAL, { id: true })
}

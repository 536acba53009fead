// Comparing two jobs through the API, beside one hand-written statement that gives the same answer.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import type pg from 'pg'
import * as floors from './comparison-floors.ts'
import { freezeStatistics, withDatabase, withOwnStatistics } from './database.ts'
import { beside, rounds, timed, type Job, type Rig, type Row } from './rig.ts'

const ITEMS = 100_000
const METRICS = [{ type: 'EXACT_MATCH' }, { type: 'CONTAINS', value: 'case' }, { type: 'NON_EMPTY' }]

type Changes = Record<'regressed' | 'improved', number>

interface Compared extends Changes {
  compared: number
  metrics: Changes[]
  items: { nodes: { baseline: { output: string }; candidate: { sequence: number; input: string; output: string } }[] }
  slices: { nodes: { column: string; value: string; compared: number; regressed: number }[] }
  summary: { slices: { values: { nodes: { value: string; items: number; passed: number }[] } }[] }
}

/** What to ask Forge, and its answer as the first columns of the floor's rows. */
interface Question {
  fields: string
  rowsOf: (comparison: Compared) => unknown[][]
}

const COUNTS: Question = {
  fields: 'verdict compared regressed improved metrics { regressed improved } measures { baselineMean candidateMean }',
  rowsOf: (all) => [
    [all.compared, ...[all, ...all.metrics].flatMap(({ regressed, improved }) => [regressed, improved])],
  ],
}

const PAGE: Question = {
  fields: 'regressed items(kinds: [REGRESSED]) { nodes { baseline { output } candidate { sequence input output } } }',
  rowsOf: ({ regressed, items }) =>
    items.nodes.map(({ baseline, candidate: now }) => [
      regressed,
      now.sequence,
      now.input,
      baseline.output,
      now.output,
    ]),
}

const SLICES: Question = {
  fields: 'slices { nodes { column value compared regressed } }',
  rowsOf: ({ slices }) => slices.nodes.map((slice) => [slice.column, slice.value, slice.compared, slice.regressed]),
}

const BY_TOPIC: Question = {
  fields:
    'summary { slices(columns: ["topic"]) { values { nodes { value items passed passRateInterval { low high } } } } }',
  rowsOf: ({ summary }) =>
    summary.slices.flatMap(({ values }) => values.nodes.map((one) => [one.value, one.items, one.passed])),
}

const numbers = (length: number) => Array.from({ length }, (_, i) => i)

/** The baseline misses one item in eleven. The candidate misses one of the 20 topics, so it passes the gate. */
async function evaluatorsOf(rig: Rig) {
  async function evaluatorOf(misses: (item: number) => boolean) {
    const url = await rig.agent((echo, response, input) => {
      if (!misses(Number(input.slice('case-'.length)))) return echo()
      response.setHeader('content-type', 'application/json').end('{"output":"I do not know."}')
    })
    return async (items: number[], gate: object = { minPassRate: 0 }) => {
      const lines = items.map((i) => `{"input":"case-${i}","expected":"case-${i}","topic":"topic ${i % 20}"}\n`)
      fs.writeFileSync(path.join(rig.folder, 'cases.jsonl'), lines.join(''))
      const dataset = { name: 'cases', file: 'cases.jsonl' }
      const file = { project: 'bench', agent: { name: 'echo', url }, dataset, metrics: METRICS, concurrency: 64, gate }
      fs.writeFileSync(path.join(rig.folder, 'forge.yaml'), JSON.stringify(file))
      const { stdout } = await rig.forge(['eval', '--json'])
      return JSON.parse(stdout) as Job & { comparison: { baseline: { id: string } } }
    }
  }
  return { before: await evaluatorOf((item) => item % 11 === 0), after: await evaluatorOf((item) => item % 20 === 3) }
}

async function subjectsOf(rig: Rig, db: pg.Client) {
  const { before, after } = await evaluatorsOf(rig)
  const small = [(await before(numbers(100))).id, (await after(numbers(100))).id] as const
  await freezeStatistics(db)
  const [baseline, candidate] = [(await before(numbers(ITEMS))).id, (await after(numbers(ITEMS))).id]
  // A hundredth of the items are replaced, and none keeps its place.
  const edited = (await after(numbers(ITEMS).map((i) => ITEMS * 1.01 - 1 - i))).id
  const { stdout } = await rig.forge(['export', baseline, '--format', 'json'])
  fs.writeFileSync(path.join(rig.folder, 'baseline.json'), stdout)
  const imported = (await before(numbers(100), { baseline: 'baseline.json' })).comparison.baseline.id
  return { small, baseline, candidate, edited, imported }
}

async function measure(rig: Rig, db: pg.Client, subjects: Awaited<ReturnType<typeof subjectsOf>>, state: string) {
  const { small, baseline, candidate, edited, imported } = subjects
  const api = await rig.api()
  const viaApi = (before: string, after: string) => async (fields: string) => {
    const query = `{ comparison(baseline: "${before}", candidate: "${after}") { ${fields} } }`
    return (await api.query<{ comparison: Compared }>(query)).comparison
  }
  const ofCandidate = async (fields: string) =>
    (await api.query<{ job: Compared }>(`{ job: evaluationJob(id: "${candidate}") { ${fields} } }`)).job
  const viaCli = async () =>
    JSON.parse((await rig.forge(['compare', baseline, candidate, '--json'])).stdout) as Compared

  async function row(
    work: string,
    ask: (fields: string) => Promise<Compared>,
    question: Question,
    text: string,
    target?: number,
  ) {
    const results = await rounds(5, async () => {
      let [wanted, given]: [unknown[][], unknown[][]] = [[], []]
      const floor = await timed(async () => (wanted = (await db.query({ text, rowMode: 'array' })).rows))
      const forge = await timed(async () => (given = question.rowsOf(await ask(question.fields))))
      assert.deepEqual(
        given,
        wanted.map((columns) => columns.slice(0, given[0]?.length)),
        work,
      )
      return { floor, forge }
    })
    return beside(`${work}, ${state}`, results, 'SQL', target)
  }
  const same = viaApi(baseline, candidate)
  const countsOf = (before: string, after: string) => floors.counts(floors.bySequence(before, after))
  return [
    await row('Compare two jobs of 100,000 runs', same, COUNTS, countsOf(baseline, candidate), 3),
    await row(
      'On two dataset versions',
      viaApi(baseline, edited),
      COUNTS,
      floors.counts(floors.byInput(baseline, edited)),
      3,
    ),
    await row('With an imported baseline', viaApi(imported, candidate), COUNTS, countsOf(imported, candidate), 3),
    await row('The first 50 regressed items', same, PAGE, floors.firstRegressed(baseline, candidate), 3),
    await row('Slices', same, SLICES, floors.worstSlice(baseline, candidate), 3),
    await row("A job's pass rate by a column", ofCandidate, BY_TOPIC, floors.passesByTopic(candidate), 3),
    await row('forge compare: counts, items and slices', viaCli, COUNTS, countsOf(baseline, candidate)),
    await row('Two jobs of 100 runs', viaApi(...small), COUNTS, countsOf(...small)),
  ]
}

export const comparisons = (rig: Rig): Promise<Row[]> =>
  withDatabase(rig, async (db) => {
    const subjects = await subjectsOf(rig, db)
    const fresh = await withOwnStatistics(db, () => measure(rig, db, subjects, 'fresh'))
    await db.query('VACUUM ANALYZE')
    return [...fresh, ...(await measure(rig, db, subjects, 'analyzed'))]
  })

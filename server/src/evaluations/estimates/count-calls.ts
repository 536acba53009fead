// Counts the calls that a job would make, item by item, and guesses their tokens.
import { jsonToText, stringifyJson, type Json } from '@broks-forge/sdk/json'
import type { JsonSetting } from '@broks-forge/sdk/schema/json-setting'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { listPlaceholders, parseTemplate, type Lookup } from '@broks-forge/sdk/template'
import type { Version } from '../../../generated/prisma/client.ts'
import { buildSimulatorMessages } from '../../agents/simulated-user.ts'
import { createRequestBuilder } from '../../agents/turn-request.ts'
import {
  createItemLookups,
  datasetContent,
  findVariableSource,
  type ColumnNames,
  type Item,
} from '../../datasets/items/item.ts'
import { readScenario } from '../../datasets/items/scenario.ts'
import { loadItemPages } from '../../datasets/items/stored-rows.ts'
import { createMetricSelector, listGeneralMetrics } from '../../metrics/applied-metrics.ts'
import { buildJudgeMessages } from '../../metrics/judge/prompt.ts'
import { scorerOrUnscored } from '../../metrics/safe-scoring.ts'
import type { Scorer } from '../../metrics/scorer.ts'
import { scoreSource } from '../../metrics/scores.ts'
import type { Db } from '../../platform/database/database.ts'
import { getPromptTemplate } from '../../prompts/prompts.ts'
import { parseModelParameters } from '../../providers/calls/request.ts'
import type { Pins } from '../jobs/pins.ts'

export const BYTES_PER_TOKEN = 4
/** The tokens that a model is taken to write. */
export const ASSUMED_TOKENS = { answer: 200, verdict: 60, userMessage: 30 }

export const CALLEE_ROLES = {
  AGENT: 'The agent, once for each turn.',
  SIMULATOR: 'The model that plays the user.',
  JUDGE: "A metric's or a check's model.",
  EMBEDDING: 'The model of a semantic similarity metric (`SEMANTIC_SIMILARITY`).',
  SCORER: 'A CUSTOM or CODE metric.',
}

export interface Callee {
  role: keyof typeof CALLEE_ROLES
  /** Of its metric or check. */
  label?: string
  provider?: string | undefined
  model?: string | undefined
}

export interface CalleeUsage extends Callee {
  /** Those in which it is called. */
  runs: number
  calls: number
  /** The calls that an earlier job's answers or grades take the place of. */
  reusedCalls: number
  inputTokens: number
  outputTokens: number
}

export interface CountedJob<Subjects = { dataset: Version; prompt?: Version | undefined }> {
  subjects: Subjects
  pins: Pins
  /** Null for the whole dataset. */
  sequences: number[] | null
}

/** One way in which the job could go. */
export interface Course {
  trials: number
  /** Of a conversation with a simulated user. */
  turns: number
  reused?: { answersByItem: number[]; gradesByLabel: Map<string, number> } | undefined
}

const countTokens = (value: Json | undefined) => Buffer.byteLength(jsonToText(value ?? '')) / BYTES_PER_TOKEN

const capTokens = (tokens: number, parameters: JsonSetting | undefined) =>
  Math.min(tokens, parseModelParameters(parameters).settings.maxOutputTokens ?? Infinity)

class Tally {
  readonly usages = new Map<string, CalleeUsage>()
  readonly #gradesLeft: Map<string, number>

  readonly course: Course

  constructor(course: Course) {
    this.course = course
    this.#gradesLeft = new Map(course.reused?.gradesByLabel)
  }

  #countReused({ label }: Callee, sequence: number) {
    if (label === undefined) return this.course.reused?.answersByItem[sequence - 1] ?? 0
    const left = this.#gradesLeft.get(label) ?? 0
    const kept = Math.min(left, this.course.trials)
    if (kept > 0) this.#gradesLeft.set(label, left - kept)
    return kept
  }

  /** Takes what one run of the item asks of the callee. The tokens are those of a mean call. */
  add(callee: Callee, { sequence }: Item, calls: number, inputTokens: number, outputTokens: number) {
    const key = `${callee.role} ${callee.provider} ${callee.model} ${callee.label}`
    let usage = this.usages.get(key)
    if (!usage) this.usages.set(key, (usage = { ...callee, ...NO_USAGE }))
    const reused = this.#countReused(callee, sequence)
    const runs = this.course.trials - reused
    usage.runs += runs
    usage.calls += runs * calls
    usage.reusedCalls += reused * calls
    usage.inputTokens += runs * calls * inputTokens
    usage.outputTokens += runs * calls * outputTokens
  }
}

const NO_USAGE = { runs: 0, calls: 0, reusedCalls: 0, inputTokens: 0, outputTokens: 0 }

/** What a call to a metric takes besides the run's own texts. Null for a rule, which calls nothing. */
function describeGrader(metric: Metric) {
  if (scoreSource(metric) === 'RULE') return null
  if (!('provider' in metric)) return { role: 'SCORER', instructions: 0, output: 0 } as const
  const { provider, model } = metric
  if (metric.type === 'SEMANTIC_SIMILARITY')
    return { role: 'EMBEDDING', provider, model, instructions: 0, output: 0 } as const
  const instructions = countTokens(buildJudgeMessages(metric.type, metric.rubric, { input: '', answer: '' }))
  const output = capTokens(ASSUMED_TOKENS.verdict, metric.parameters)
  return { role: 'JUDGE', provider, model, instructions, output } as const
}

function createGraderLister({ profile }: Pins, { dataset }: CountedJob['subjects']) {
  const select = createMetricSelector(profile, datasetContent(dataset))
  const general = listGeneralMetrics(profile).map((metric) => ({
    key: metric,
    metric,
    scorer: scorerOrUnscored(metric),
  }))
  const described = new WeakMap<Metric, ReturnType<typeof describeGrader>>()
  const hasNeeds = ({ needs = [] }: Scorer, lookUp: Lookup) =>
    needs.every(({ name, optional }) => optional || lookUp(name) !== undefined)
  return (item: Item, lookUp: Lookup) =>
    [...general, ...(select?.(item, lookUp) ?? [])].flatMap(({ key: { label }, metric, scorer }) => {
      if (metric && !described.has(metric)) described.set(metric, describeGrader(metric))
      const grader = metric && described.get(metric)
      if (!grader || !hasNeeds(scorer, lookUp)) return []
      const { instructions, output, ...callee } = grader
      const names = new Set(['expected', ...(scorer.needs ?? []).map(({ name }) => name)])
      const input = [...names].reduce((sum, name) => sum + countTokens(lookUp(name)), instructions)
      return { callee: { ...callee, label }, input, output }
    })
}

/** Of what an agent is sent besides its input: its body with the columns that it names or, for code, every column. */
function createExtrasCounter({ protocol, body = '' }: Pins['agent'], content: ColumnNames) {
  if (protocol === 'CODE') return (item: Item) => countTokens(item.columns)
  const names = listPlaceholders(parseTemplate(body))
    .map(({ name }) => name)
    .filter((name) => findVariableSource(name, content)?.from === 'column')
  const fixed = countTokens(body)
  return (_item: Item, lookUp: Lookup) => names.reduce((sum, name) => sum + countTokens(lookUp(name)), fixed)
}

/** Gives a list for each course. They have the same callees, in the same order. Retries are not counted. */
export async function countCalls(db: Db, { subjects, pins, sequences }: CountedJob, courses: Course[]) {
  const content = datasetContent(subjects.dataset)
  const { agent, profile } = pins
  const { simulator } = profile
  const lookups = createItemLookups(content, { withExpected: true })
  const buildRequest = subjects.prompt && createRequestBuilder(getPromptTemplate(subjects.prompt), content)
  const listGraders = createGraderLister(pins, subjects)
  const countExtras = createExtrasCounter(agent, content)
  const ofAgent: Callee = { role: 'AGENT', provider: agent.provider, model: agent.model }
  const ofSimulator: Callee = { role: 'SIMULATOR', provider: simulator?.provider, model: simulator?.model }
  const answer = capTokens(ASSUMED_TOKENS.answer, agent.provider ? agent.parameters : undefined)
  const tallies = courses.map((course) => new Tally(course))

  function addItem(item: Item) {
    const lookUp = lookups(item)
    const { turns: script, goal } = readScenario(content, item)
    const scripted = script && countTokens(script.map(({ user }) => user)) / script.length
    const said = scripted ?? (goal ? ASSUMED_TOKENS.userMessage : countTokens(item.input))
    const first = script?.[0]?.user ?? (goal ? '' : undefined)
    const opening = buildRequest ? countTokens(buildRequest(lookUp, first).prompt) : said
    const extras = countExtras(item, lookUp)
    const graders = listGraders(item, lookUp)
    for (const tally of tallies) {
      const turns = script?.length ?? (goal ? tally.course.turns : 1)
      const history = (turns - 1) * (said + answer)
      tally.add(ofAgent, item, turns, opening + extras + history / 2, answer)
      if (goal && simulator) {
        const rules = countTokens(stringifyJson(buildSimulatorMessages(goal, [], simulator.instructions)))
        // It is asked once more, to end the conversation, unless that has reached its limit.
        tally.add(ofSimulator, item, Math.min(turns + 1, simulator.maxTurns), rules + history / 2, said)
      }
      for (const { callee, input, output } of graders)
        tally.add(callee, item, 1, input + answer + (callee.role === 'JUDGE' ? opening + history : 0), output)
    }
  }

  const part = sequences && new Set(sequences)
  for await (const page of loadItemPages(db, subjects.dataset)) {
    for (const item of page) if (part?.has(item.sequence) ?? true) addItem(item)
    if ((page.at(-1)?.sequence ?? 0) >= (sequences?.at(-1) ?? Infinity)) break
  }
  const order = Object.keys(CALLEE_ROLES)
  return tallies.map(({ usages }) => [...usages.values()].sort((a, b) => order.indexOf(a.role) - order.indexOf(b.role)))
}

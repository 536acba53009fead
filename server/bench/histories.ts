// Plays histories with a planted cause through the API, and holds what each surface says against that cause.
import { once } from 'node:events'
import http from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { formatCount, formatPercent } from '@broks-forge/sdk/format'
import { ALPHA, signFlipTest } from '../src/statistics/paired-test.ts'
import { ratesDiffer } from '../src/statistics/wilson.ts'
import { answersOf, CAUSES, itemsOf, metricsOf, planHistory, type Plan, type Step } from './history-plans.ts'
import type { Rig, Row } from './rig.ts'

/** Gives the value of an operation's one root field. */
export type Run = <Value>(query: string, variables?: object) => Promise<Value>

/** Gives the answers of the job that each history is at, and echoes any other call. */
export async function startActor() {
  const server = http.createServer(async (request, response) => {
    const { input } = (await json(request)) as { input: string }
    const [seed, item] = [Number(/seed=(\d+)/.exec(request.url ?? '')?.[1]), Number(/item-(\d+)/.exec(input)?.[1])]
    const answers = playing.get(seed)
    const [isRight, output] = [answers?.[item], answers ? (answers[item] ? `item-${item}` : 'no') : input]
    if (isRight === null) response.writeHead(503).end()
    else response.setHeader('content-type', 'application/json').end(JSON.stringify({ output }))
  })
  const playing = new Map<number, (boolean | null)[]>()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => server.close().closeAllConnections()
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, playing, close }
}

type Actor = Awaited<ReturnType<typeof startActor>>

async function runStep(run: Run, project: string, actor: Actor, plan: Plan, at: number) {
  const [step, name] = [plan.steps[at] as Step, `bot-${plan.seed}`]
  actor.playing.set(plan.seed, answersOf(plan, at))
  const text = JSON.stringify(itemsOf(plan, step))
  const input = {
    project,
    agent: {
      name,
      version: {
        url: `${actor.url}?seed=${plan.seed}`,
        label: `build ${step.build}`,
        body: '{"input": "{{input}}", "model": "{{model}}"}',
        model: `model-${step.triesModel ? step.model - 1 : step.model}`,
      },
    },
    model: step.triesModel ? `model-${step.model}` : undefined,
    prompt: { name: `tone-${plan.seed}`, version: { template: `Wording ${step.prompt}: {{input}}` } },
    dataset: { name: `cases-${plan.seed}`, version: { format: 'JSON', text } },
    profile: { name: `checks-${plan.seed}`, version: { metrics: metricsOf(plan, step) } },
    gate: plan.gate,
    retries: 0,
    concurrency: 16,
  }
  const { id } = await run<{ id: string }>('mutation ($input: EvaluateInput!) { evaluate(input: $input) { id } }', {
    input,
  })
  const read = () =>
    run<{ status: string; agent: { id: string } }>(`{ evaluationJob(id: "${id}") { status agent { id } } }`)
  let job = await read()
  for (; !job.status.endsWith('ED'); job = await read()) await sleep(15)
  if (step.isPromoted && job.status === 'COMPLETED') await run(`mutation { promoteEvaluation(id: "${id}") { id } }`)
  return { id, agentId: job.agent.id }
}

/** By the plan's own answers, and not by Forge's. */
function isSignificant(plan: Plan) {
  const [before, after] = [answersOf(plan, plan.plantedAt - 1), answersOf(plan, plan.plantedAt)]
  const rated = (answers: unknown[]) => ({ rate: answers.filter(Boolean).length / answers.length, n: answers.length })
  if (plan.cause === 'NOISE' || plan.cause === 'NOTHING') return false
  if (plan.cause === 'DATASET') return ratesDiffer(rated(before), rated(after))
  const passes = (item: number) => after[item] && !(plan.cause === 'GRADER' && plan.traits[item]?.isHit)
  const differences = before.map((was, item) => ({ value: Number(Boolean(passes(item))) - Number(was), count: 1 }))
  return signFlipTest(differences) < ALPHA
}

interface Target {
  target: { id: string }
}

const isVersion = ({ target }: Target) => /^(agent|prompt)-version:/.test(target.id)

/** The parts that a sentence blames, as in "when the prompt changed". */
const blamedIn = (text: string) =>
  (/when the ([a-z, ]+) changed/.exec(text)?.[1]?.match(/agent|model|prompt|dataset|grading/g) ?? []).map((part) =>
    part === 'grading' ? 'GRADER' : part.toUpperCase(),
  )

async function surfacesOf(run: Run, project: string, { id, agentId }: Record<'id' | 'agentId', string>, seed: number) {
  const ask = (question: string) =>
    run<{ verdict: { headline: string }; recommendations: Target[] }>(
      `{ ask(project: "${project}", question: "${question}") { verdict { headline } recommendations { target { id } } } }`,
    )
  const [investigation, agent, rollback] = await Promise.all([
    run<{ rootCause: { findings: { cause: string; explanation: string }[] }; actions: Target[] }>(
      `{ investigation(job: "${id}") { rootCause { findings { cause explanation } } actions { target { id } } } }`,
    ),
    run<{ state: string; stateReason: string }>(`{ node(id: "${agentId}") { ... on Agent { state stateReason } } }`),
    ask(`Should we roll back bot-${seed}?`),
  ])
  const asserted = investigation.rootCause.findings.filter(({ explanation }) => !explanation.includes('could be noise'))
  return {
    top: asserted[0]?.cause.replace('_CHANGE', ''),
    investigated: asserted.flatMap(({ cause }) => (cause.endsWith('_CHANGE') ? cause.replace('_CHANGE', '') : [])),
    stated: blamedIn(agent.stateReason),
    isHealthy: agent.state === 'HEALTHY',
    actions: investigation.actions.filter(isVersion).map(({ target }) => target.id),
    advice: rollback.recommendations.filter(isVersion).map(({ target }) => target.id),
    said: [agent.stateReason, rollback.verdict.headline, ...asserted.map(({ cause }) => cause)].join(' | '),
  }
}

/** Whether taking the advice takes the faulty part out of the live release, and leaves the other where it was. */
async function restores(run: Run, agentId: string, advice: string[], { cause, steps, plantedAt }: Plan) {
  for (const id of advice) await run(`mutation { promoteVersion(id: "${id}") { id } }`)
  const { release } = await run<{
    release: { model: string; agentVersion: { label: string }; promptVersion: { number: number } }
  }>(`{ node(id: "${agentId}") { ... on Agent {
    release { model agentVersion { ... on AgentVersion { label } } promptVersion { number } } } } }`)
  const [good, last] = [steps[plantedAt - 1] as Step, steps.at(-1) as Step]
  const [agent, prompt] = cause === 'PROMPT' ? [last, good] : [good, last]
  return (
    release.agentVersion.label === `build ${agent.build}` &&
    release.model === `model-${agent.model}` &&
    release.promptVersion.number === prompt.prompt
  )
}

export async function playHistory(run: Run, project: string, actor: Actor, seed: number) {
  const plan = planHistory(seed)
  const jobs = []
  for (const at of plan.steps.keys()) jobs.push(await runStep(run, project, actor, plan, at))
  const last = jobs.at(-1) as (typeof jobs)[number]
  const { top, investigated, stated, isHealthy, actions, advice, said } = await surfacesOf(run, project, last, seed)
  const [{ cause }, significant] = [plan, isSignificant(plan)]
  const isOfVersions = ['PROMPT', 'MODEL', 'AGENT'].includes(cause)
  const namesAnother = [investigated, stated].some((parts) => parts.length > 0 && !parts.includes(cause))
  const misadvises =
    actions.length + advice.length > 0 &&
    (!isOfVersions || (advice.length > 0 && !(await restores(run, last.agentId, advice, plan))))
  const isNamed =
    cause === 'OUTAGE'
      ? top === 'SERVER_ERROR'
      : top === cause &&
        stated.join() === cause &&
        (!isOfVersions || (advice.length > 0 && `${actions}` === `${advice}`))
  const isWrong = namesAnother || misadvises || (significant && isHealthy)
  return { seed, cause, significant, said, result: isWrong ? 'wrong' : isNamed ? 'right' : 'silent' }
}

const HISTORIES = 1000
/** The tests play lower ones. */
const FIRST_SEED = 1000

export async function histories(rig: Rig): Promise<Row[]> {
  const actor = await startActor()
  // A local job makes the project, and approves the actor's origin for the key.
  await rig.evaluate(actor.url, 1, 1)
  const api = await rig.api()
  const run: Run = async <Value>(query: string, variables?: object) => {
    const { data } = await api.post<{ data: object }>(
      '/graphql',
      JSON.stringify({ query, variables }),
      'application/json',
    )
    return Object.values(data)[0] as Value
  }
  const played: Awaited<ReturnType<typeof playHistory>>[] = []
  let next = FIRST_SEED
  const player = async () => {
    while (next < FIRST_SEED + HISTORIES) played.push(await playHistory(run, 'bench', actor, next++))
  }
  await Promise.all(Array.from({ length: 4 }, player)).finally(actor.close)
  for (const { seed, cause, significant, result, said } of played)
    if (result === 'wrong' || (significant && result !== 'right')) console.error(`${seed} ${cause} ${result}: ${said}`)

  const rowOf = (name: string, some: typeof played): Row => {
    const significant = some.filter((history) => history.significant)
    const right = significant.filter(({ result }) => result === 'right').length
    const wrong = some.filter(({ result }) => result === 'wrong').length
    return [
      `${formatCount(some.length)} histories: ${name}`,
      `${formatCount(right)} of ${formatCount(significant.length)} significant drops named`,
      `${formatCount(wrong)} wrong`,
      `${significant.length > 0 ? `${formatPercent(right / significant.length)} right, ` : ''}${formatPercent(wrong / some.length)} wrong`,
    ]
  }
  const ofCause = (cause: string) => played.filter((history) => history.cause === cause)
  return [...CAUSES.map((cause) => rowOf(cause.toLowerCase(), ofCause(cause))), rowOf('all', played)]
}

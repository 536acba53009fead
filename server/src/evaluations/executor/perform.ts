// One run: asks the agent, or takes a stored answer, and grades it.
import { randomUUID } from 'node:crypto'
import type pg from 'pg'
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import { protocolFor, usageOfFailure } from '../../agents/protocols.ts'
import type { Answer } from '../../agents/replies/answer.ts'
import { datasetContent, inputOf, lookupsFor, type Item } from '../../datasets/item.ts'
import { graderFor } from '../../metrics/grade.ts'
import { unscored, type Sample } from '../../metrics/scorer.ts'
import { stringifyJson } from '../../platform/json.ts'
import { replyText } from '../../platform/outbound.ts'
import { CallFailed, explainFault } from '../../platform/send.ts'
import { clip, storable } from '../../platform/text.ts'
import { templateOf } from '../../prompts/prompts.ts'
import { compilePrompt } from '../../prompts/render.ts'
import type { Spend } from '../../providers/model-client.ts'
import { tablePrice } from '../../providers/prices.ts'
import { withAttempt, type FailedAttempts } from '../failed-attempts.ts'
import { pinsOf } from '../pins.ts'
import { olderAgentOf, reread, storedAnswer, wasRedacted } from '../regrading.ts'
import { uuidOfRun } from '../runs.ts'
import { Abandoned, type CallControl } from './call.ts'
import { answerColumns, kept, keptJson, tenths, usageColumns, type FinishedRun } from './finished-run.ts'
import type { Session } from './session.ts'
import { sourceRuns } from './source-runs.ts'
import { Wire } from './wire.ts'

const MAX_DETAIL_LENGTH = 5000

interface Task {
  uuid: string
  sequence: number
  trial: number
  item: Item
  control: CallControl
  failedAttempts?: FailedAttempts[] | undefined
}

const noteRetries =
  (task: Task, target: FailedAttempts['target'], provider?: string) => (cause: FailedAttempts['cause']) => {
    task.failedAttempts = withAttempt(task.failedAttempts ?? [], { target, provider, cause })
  }

/** Gives a run that is not graded yet, with its answer unless the call failed. */
function askerFor(session: Session, dataset: Version, prompt: Version | null) {
  const { job, credentials } = session
  const { agent } = credentials.settingsOf(job)
  const protocol = protocolFor(agent)
  const template = prompt && compilePrompt(templateOf(prompt))
  const lookups = lookupsFor(datasetContent(dataset), { withExpected: false })

  const faultOf = (error: Error) => ({
    errorClass: error instanceof CallFailed ? error.failure.errorClass : ('UNREADABLE_REPLY' as const),
    error: storable(explainFault(error, credentials.redact)),
  })

  return async (task: Task): Promise<{ run: FinishedRun; answer?: Answer }> => {
    const { uuid, sequence, trial, item, control } = task
    const fromItem = lookups(item)
    const rendered = template?.render(fromItem)
    const lookUp = rendered === undefined ? fromItem : (name: string) => (name === 'input' ? rendered : fromItem(name))
    const wire = new Wire(session, control, uuid, noteRetries(task, 'AGENT'))
    const question = {
      lookUp,
      send: wire.to(agent),
      provider: () => wire.model(agent.provider ?? ''),
      uuid,
      signal: control.windDown,
      timeoutMs: job.timeoutMs,
    }
    const answer = await protocol.ask(question).catch((error: Error) => error)
    const run: FinishedRun = {
      sequence,
      trial,
      outcome: 'ERRORED',
      results: [],
      prompt: rendered && storable(rendered),
      latencyMs: tenths(wire.latencyMs),
      httpStatus: wire.lastReply?.status,
      attempts: wire.attempts,
      failedAttempts: task.failedAttempts,
    }
    if (answer instanceof Error) {
      if (answer instanceof Abandoned || answer.name === 'AbortError') throw answer
      const usage = usageOfFailure(protocol, wire.lastReply)
      return { run: Object.assign(run, faultOf(answer), usage && usageColumns(usage)) }
    }
    if (answer.costUsd === null && !agent.provider && agent.model && answer.inputTokens !== null)
      answer.costUsd = await tablePrice(agent.model, answer)
    return { run: Object.assign(run, usageColumns(answer), answerColumns(credentials.redact, answer)), answer }
  }
}

interface RemoteScoring extends Pick<Sample, 'post' | 'models'> {
  /** How each call ended, in order. */
  endings: [grader: string, fault: CallFailed | null][]
}

/** How a run's metrics reach their judges and scorers. No secret of the agent's goes to them, and their cost is counted. */
function remoteScoring(session: Session, task: Task, run: FinishedRun): RemoteScoring {
  const { credentials, job } = session
  const endings: RemoteScoring['endings'] = []
  // A trace of their own, or a traced judge's spans would count among the agent's.
  const wire = (target: 'JUDGE' | 'SCORER', provider?: string) =>
    new Wire(session, task.control, task.uuid, noteRetries(task, target, provider), randomUUID())
  async function noted<Result>(grader: string, calling: Promise<Result>) {
    try {
      const result = await calling
      endings.push([grader, null])
      return result
    } catch (error) {
      if (error instanceof CallFailed) endings.push([grader, error])
      throw error
    }
  }
  function paid<Result extends Spend>(result: Result) {
    if (result.costUsd === null) return result
    run.judgeCostUsd = (run.judgeCostUsd ?? 0) + result.costUsd
    run.paidUsd = (run.paidUsd ?? 0) + result.costUsd
    return result
  }
  return {
    endings,
    async post(endpoint, payload) {
      const body = stringifyJson(keptJson(credentials.redact, payload))
      const url = new URL(endpoint.url)
      const sending = wire('SCORER').to(endpoint)({ url, headers: {}, body })
      const scorer = credentials.redact(`The scorer at ${url.origin}${url.pathname}`)
      return credentials.redact(replyText(await noted(scorer, sending)))
    },
    models(providerId) {
      const client = wire('JUDGE', providerId).model(providerId)
      const named = (model: string) => `The model ${model} of "${pinsOf(job).providers?.[providerId]?.name}"`
      return {
        generate(request) {
          const messages = request.messages.map((message) => keptJson(credentials.redact, message))
          return noted(named(request.model), client.generate({ ...request, messages })).then(paid)
        },
        embed(request) {
          const texts = request.texts.map(credentials.redact)
          return noted(named(request.model), client.embed({ ...request, texts })).then(paid)
        },
      }
    },
  }
}

interface Related {
  datasetVersion: Version
  promptVersion: Version | null
  source: Pick<EvaluationJob, 'pins'> | null
}

export function performerFor(
  session: Session,
  pool: pg.Pool,
  { datasetVersion: dataset, promptVersion: prompt, source }: Related,
) {
  const { job, credentials } = session
  const ask = askerFor(session, dataset, prompt)
  const grader = graderFor(credentials.settingsOf(job).profile)
  const lookups = lookupsFor(datasetContent(dataset), { withExpected: true })
  const storedRun = job.sourceId ? sourceRuns(pool, job.sourceId) : null
  const olderAgent = source && olderAgentOf(pinsOf(source))

  async function grade(task: Task, run: FinishedRun, answer: Answer) {
    const { item } = task
    const { post, models, endings } = remoteScoring(session, task, run)
    const input = run.prompt ?? inputOf(item)
    const graded = await grader({ item, input, answer, latencyMs: run.latencyMs, lookUp: lookups(item), post, models })
    // Only the last counts, since a judge that refuses structured output is asked again without it.
    if (endings.length > 0) for (const [name, fault] of new Map(endings)) session.observeGrader(name, fault)
    for (const result of graded.results) {
      if (result?.detail) result.detail = clip(kept(credentials.redact, result.detail) ?? '', MAX_DETAIL_LENGTH)
    }
    run.failedAttempts = task.failedAttempts
    return Object.assign(run, graded)
  }

  async function regrade(task: Task, run: FinishedRun): Promise<FinishedRun> {
    // What the earlier job's graders met is not this job's.
    const ofAgent = run.failedAttempts?.filter(({ target }) => target === 'AGENT')
    task.failedAttempts = run.failedAttempts = ofAgent?.length ? ofAgent : undefined
    if (wasRedacted(run)) {
      const result = unscored('A secret was removed from the stored output, so it cannot be graded again.')
      return { ...run, outcome: 'UNSCORED', results: pinsOf(job).profile.metrics.map(() => result) }
    }
    if (!olderAgent) return grade(task, run, storedAnswer(run))
    const answer = await reread(storedAnswer(run), olderAgent)
    const { outputTokens, costUsd } = answer
    return grade(task, { ...run, ...answerColumns(credentials.redact, answer), outputTokens, costUsd }, answer)
  }

  return async function perform(position: number, item: Item, control: CallControl): Promise<FinishedRun> {
    const { sequence, trial } = session.placeOf(position)
    const task = { uuid: uuidOfRun({ job, sequence, trial }), sequence, trial, item, control }
    if (storedRun) {
      const stored = await storedRun(task).catch(() => Promise.reject(new Abandoned()))
      const hasErrored = stored.outcome === 'ERRORED'
      if (job.derivation === 'RESCORE') return hasErrored ? stored : regrade(task, { ...stored, judgeCostUsd: null })
      if (!hasErrored) return stored
    }
    const { run, answer } = await ask(task)
    return answer ? grade(task, run, answer) : run
  }
}

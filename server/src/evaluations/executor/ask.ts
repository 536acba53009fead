// Asks the agent for one run's answer.
import { compilePrompt } from '@broks-forge/sdk/prompt'
import type { Lookup } from '@broks-forge/sdk/template'
import { storable } from '@broks-forge/sdk/text'
import type { Version } from '../../../generated/prisma/client.ts'
import { protocolFor, usageOfFailure } from '../../agents/protocols.ts'
import type { Transcript } from '../../agents/transcript.ts'
import { datasetContent, inputOf, lookupsFor } from '../../datasets/item.ts'
import { createScores } from '../../metrics/scores.ts'
import type { Reply } from '../../platform/outbound.ts'
import { CallFailed, explainFault } from '../../platform/send.ts'
import { templateOf } from '../../prompts/prompts.ts'
import { tablePrice } from '../../providers/prices.ts'
import type { AttemptCause } from '../failed-attempts.ts'
import { rulesOf } from '../stored-gate.ts'
import { roundMs, toTranscriptColumns } from '../stored-transcript.ts'
import { usageColumns, type FinishedRun } from './finished-run.ts'
import type { ActiveJob } from './session.ts'
import type { Task } from './task.ts'
import { RunClient } from './wire.ts'
import { Abandoned } from './work.ts'

const AGENT = 'the agent'
/** How often a call that a pause of Forge's left untimed is made again, in a job that is judged by its latency. */
const MOST_REPEATS = 2

/** Gives a run that is not graded yet, with its transcript unless the call failed. */
export function askerFor(activeJob: ActiveJob, dataset: Version, prompt: Version | null) {
  const { job, credentials } = activeJob
  const { agent, profile } = credentials.settingsOf(job)
  const protocol = protocolFor(agent)
  const template = prompt && compilePrompt(templateOf(prompt))
  const lookups = lookupsFor(datasetContent(dataset), { withExpected: false })
  const { maxP95LatencyMs, latencyTolerance } = rulesOf(job)
  const needsLatency =
    (maxP95LatencyMs ?? latencyTolerance) !== undefined || profile.metrics.some(({ type }) => type === 'LATENCY')

  const faultOf = (error: Error) => ({
    errorClass: error instanceof CallFailed ? error.failure.errorClass : ('UNREADABLE_REPLY' as const),
    error: storable(explainFault(error, credentials.redact)),
  })

  /** An agent goes on working, and spending, after Forge has stopped waiting for it. */
  function payForFailure(task: Task, cause: AttemptCause, reply: Reply | undefined) {
    const usage = usageOfFailure(protocol, reply)
    if (usage?.costUsd) task.pay(AGENT, usage.costUsd)
    else if (cause === 'TIMEOUT') activeJob.budget?.pay(AGENT, null)
    return usage
  }

  async function askOnce(task: Task, lookUp: Lookup) {
    const { uuid, control } = task
    const client = new RunClient(
      task.caller('AGENT', undefined, (cause, reply) => payForFailure(task, cause, reply)),
      uuid,
    )
    const question = {
      lookUp,
      send: client.to(agent),
      provider: () => client.model(agent.provider ?? ''),
      uuid,
      signal: control.windDown,
      timeoutMs: job.timeoutMs,
    }
    const answer = await protocol.ask(question).catch((error: Error) => error)
    if (answer instanceof Error) {
      if (answer instanceof Abandoned || answer.name === 'AbortError') throw answer
      return { client, answer }
    }
    if (answer.costUsd === null && !agent.provider && agent.model && answer.inputTokens !== null)
      answer.costUsd = await tablePrice(agent.model, answer)
    if (client.latencyMs === null) answer.firstTokenMs = null
    task.pay(AGENT, answer.costUsd)
    return { client, answer }
  }

  return async (task: Task): Promise<{ run: FinishedRun; transcript?: Transcript }> => {
    const fromItem = lookups(task.work.item)
    const rendered = template?.render(fromItem)
    const lookUp = rendered === undefined ? fromItem : (name: string) => (name === 'input' ? rendered : fromItem(name))
    let asked = await askOnce(task, lookUp)
    let { attempts } = asked.client
    for (let repeats = 0; needsLatency && repeats < MOST_REPEATS; repeats++) {
      if (!asked.client.wasPaused || asked.answer instanceof Error || activeJob.stop) break
      asked = await askOnce(task, lookUp)
      attempts += asked.client.attempts
    }
    const { client, answer } = asked
    const latencyMs = client.latencyMs === null ? null : roundMs(client.latencyMs)
    const run: FinishedRun = {
      sequence: task.sequence,
      trial: task.trial,
      outcome: 'ERRORED',
      scores: createScores(),
      prompt: rendered && storable(rendered),
      latencyMs,
      httpStatus: client.lastReply?.status,
      attempts,
    }
    if (!(answer instanceof Error)) {
      const transcript = Object.assign(answer, { input: run.prompt ?? inputOf(task.work.item), latencyMs })
      Object.assign(run, usageColumns(answer), toTranscriptColumns(credentials.redact, transcript))
      return { run, transcript }
    }
    const fault = faultOf(answer)
    const usage = payForFailure(task, fault.errorClass, client.lastReply)
    return { run: Object.assign(run, fault, usage && usageColumns(usage)) }
  }
}

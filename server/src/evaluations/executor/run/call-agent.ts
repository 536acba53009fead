// Asks the agent for one run's answer.
import { compilePrompt } from '@broks-forge/sdk/prompt'
import type { Lookup } from '@broks-forge/sdk/template'
import { toStorableText } from '@broks-forge/sdk/text'
import type { Version } from '../../../../generated/prisma/client.ts'
import { createProtocol, readFailedReplyUsage } from '../../../agents/protocols/protocols.ts'
import type { Transcript } from '../../../agents/transcript.ts'
import { datasetContent, parseItemInput, createItemLookups } from '../../../datasets/items/item.ts'
import { createScores } from '../../../metrics/scores.ts'
import type { Reply } from '../../../platform/network/outbound.ts'
import { CallFailed, describeCallError } from '../../../platform/network/send.ts'
import { getPromptTemplate } from '../../../prompts/prompts.ts'
import { computeTablePrice } from '../../../providers/prices.ts'
import type { AttemptCause } from '../../runs/failed-attempts.ts'
import { parseGateRules } from '../../jobs/stored-gate.ts'
import { roundMs, toTranscriptColumns } from '../../runs/stored-transcript.ts'
import { usageColumns, type FinishedRun } from './finished-run.ts'
import type { ActiveJob } from '../active-job.ts'
import type { RunInProgress } from './run-in-progress.ts'
import { RunClient } from './run-client.ts'
import { RunAbandoned } from '../lanes/claimed-run.ts'

const AGENT = 'the agent'
/** How often a call that a pause of Forge's left untimed is made again, in a job that is judged by its latency. */
const MAX_REPEATS = 2

/** Gives a run that is not graded yet, with its transcript unless the call failed. */
export function createAgentCaller(activeJob: ActiveJob, dataset: Version, prompt: Version | null) {
  const { job, credentials } = activeJob
  const { agent, profile } = credentials.getSettings(job)
  const protocol = createProtocol(agent)
  const template = prompt && compilePrompt(getPromptTemplate(prompt))
  const lookups = createItemLookups(datasetContent(dataset), { withExpected: false })
  const { maxP95LatencyMs, latencyTolerance } = parseGateRules(job)
  const needsLatency =
    (maxP95LatencyMs ?? latencyTolerance) !== undefined || profile.metrics.some(({ type }) => type === 'LATENCY')

  const toErrorColumns = (error: Error) => ({
    errorClass: error instanceof CallFailed ? error.failure.errorClass : ('UNREADABLE_REPLY' as const),
    error: toStorableText(describeCallError(error, credentials.redact)),
  })

  /** An agent goes on working, and spending, after Forge has stopped waiting for it. */
  function payForFailure(task: RunInProgress, cause: AttemptCause, reply: Reply | undefined) {
    const usage = readFailedReplyUsage(protocol, reply)
    if (usage?.costUsd) task.pay(AGENT, usage.costUsd)
    else if (cause === 'TIMEOUT') activeJob.budget?.pay(AGENT, null)
    return usage
  }

  async function askOnce(task: RunInProgress, lookUp: Lookup) {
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
      if (answer instanceof RunAbandoned || answer.name === 'AbortError') throw answer
      return { client, answer }
    }
    if (answer.costUsd === null && !agent.provider && agent.model && answer.inputTokens !== null)
      answer.costUsd = await computeTablePrice(agent.model, answer)
    if (client.latencyMs === null) answer.firstTokenMs = null
    task.pay(AGENT, answer.costUsd)
    return { client, answer }
  }

  return async (task: RunInProgress): Promise<{ run: FinishedRun; transcript?: Transcript }> => {
    const fromItem = lookups(task.work.item)
    const rendered = template?.render(fromItem)
    const lookUp = rendered === undefined ? fromItem : (name: string) => (name === 'input' ? rendered : fromItem(name))
    let asked = await askOnce(task, lookUp)
    let { attempts } = asked.client
    for (let repeats = 0; needsLatency && repeats < MAX_REPEATS; repeats++) {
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
      prompt: rendered && toStorableText(rendered),
      latencyMs,
      httpStatus: client.lastReply?.status,
      attempts,
    }
    if (!(answer instanceof Error)) {
      const transcript = Object.assign(answer, { input: run.prompt ?? parseItemInput(task.work.item), latencyMs })
      Object.assign(run, usageColumns(answer), toTranscriptColumns(credentials.redact, transcript))
      return { run, transcript }
    }
    const fault = toErrorColumns(answer)
    const usage = payForFailure(task, fault.errorClass, client.lastReply)
    return { run: Object.assign(run, fault, usage && usageColumns(usage)) }
  }
}

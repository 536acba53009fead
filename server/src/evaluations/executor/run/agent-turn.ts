// One call to the agent, from its request to its turn of the transcript.
import type { Json } from '@broks-forge/sdk/json'
import type { Session } from '../../../agents/protocols/protocol.ts'
import { createExtractor } from '../../../agents/extraction.ts'
import { createProtocol, readFailedReplyUsage } from '../../../agents/protocols/protocols.ts'
import type { Usage } from '../../../agents/replies/usage.ts'
import type { Turn } from '../../../agents/transcript.ts'
import type { TurnRequest } from '../../../agents/turn-request.ts'
import type { DatasetContent } from '../../../datasets/items/item.ts'
import { createOpenColumnReader } from '../../../metrics/open-columns.ts'
import type { Reply } from '../../../platform/network/outbound.ts'
import { CallFailed } from '../../../platform/network/send.ts'
import { computeTablePrice } from '../../../providers/prices.ts'
import { createParentId } from '../../../traces/call-spans.ts'
import { parsePins } from '../../jobs/pins.ts'
import type { AttemptCause } from '../../runs/failed-attempts.ts'
import { roundMs } from '../../runs/stored-transcript.ts'
import { RestartConversation, type ConversationRetries } from '../calls/call-with-retries.ts'
import type { ActiveJob } from '../active-job.ts'
import type { RunInProgress } from './run-in-progress.ts'
import { RunClient } from './run-client.ts'
import { RunAbandoned } from '../lanes/claimed-run.ts'

const AGENT = 'the agent'

export interface TurnFailure {
  error: Error
  latencyMs: number | null
  usage?: Usage | undefined
}

/** What a run has seen of its calls to the agent, over all its turns and restarts. */
export interface CallLog {
  attempts: number
  httpStatus?: number | undefined
  /** A pause of Forge's own left a call untimed. */
  wasPaused: boolean
  /** The last that was rendered. */
  prompt?: string | undefined
}

export const isInterruption = (error: Error) =>
  error instanceof RunAbandoned || error instanceof RestartConversation || error.name === 'AbortError'

export function createTurnCaller(activeJob: ActiveJob, dataset: DatasetContent) {
  const { job, credentials } = activeJob
  const { agent, profile } = credentials.getSettings(job)
  const protocol = createProtocol(agent)
  const extract = createExtractor(agent)
  const readColumns = agent.codeHash ? createOpenColumnReader(profile, dataset, parsePins(job).promptVariables) : null

  const paidReplies = new WeakSet<Reply>()

  /** An agent goes on working, and spending, after Forge has stopped waiting for it. */
  function payForFailure(task: RunInProgress, cause: AttemptCause | undefined, reply: Reply | undefined) {
    const usage = readFailedReplyUsage(protocol, reply)
    if (reply && usage?.costUsd) {
      if (!paidReplies.has(reply)) task.pay(AGENT, usage.costUsd)
      paidReplies.add(reply)
    } else if (cause === 'TIMEOUT') activeJob.budget?.pay(AGENT, null)
    task.work.hasPaidFailure ||= task.paidUsd > 0
    return usage
  }

  async function callTurn(
    task: RunInProgress,
    log: CallLog,
    { lookUp, messages, newMessages, newInput, prompt }: TurnRequest,
    input: Json,
    conversation?: { session: Session; retries: ConversationRetries },
  ): Promise<Turn | TurnFailure> {
    const { uuid, control, work } = task
    const caller = task.caller('AGENT', undefined, (cause, reply) => payForFailure(task, cause, reply))
    caller.conversationRetries = conversation?.retries
    const client = new RunClient(caller, uuid, uuid, conversation || work.wasCalled ? createParentId(uuid) : undefined)
    work.wasCalled = true
    const answer = await protocol
      .ask({
        lookUp,
        columns: () => readColumns?.(work.item) ?? {},
        messages,
        newMessages,
        newInput,
        session: conversation?.session,
        send: client.to(agent),
        provider: () => client.model(agent.provider ?? ''),
        uuid,
        signal: control.windDown,
        timeoutMs: job.timeoutMs,
      })
      .then((read) => {
        if (!extract || !client.lastReply) return read
        const { documents, extracted, session } = extract(client.lastReply, read)
        if (conversation && session !== undefined && session !== '') conversation.session.issuedId = session
        return Object.assign(read, { documents: documents ?? read.documents, extracted })
      })
      .catch((error: Error) => error)
    log.attempts += client.attempts + (answer instanceof RestartConversation ? answer.attempts : 0)
    // Code has a status only where it threw that of a service.
    const status = client.lastReply?.status
    log.httpStatus = agent.codeHash && status === 200 ? undefined : status
    log.wasPaused ||= client.wasPaused
    log.prompt = prompt
    const latencyMs = client.latencyMs === null ? null : roundMs(client.latencyMs)
    if (answer instanceof Error) {
      if (isInterruption(answer)) throw answer
      const cause = answer instanceof CallFailed ? answer.failure.errorClass : undefined
      return { error: answer, latencyMs, usage: payForFailure(task, cause, client.lastReply) }
    }
    if (answer.costUsd === null && !agent.provider && agent.model && answer.inputTokens !== null)
      answer.costUsd = await computeTablePrice(agent.model, answer)
    if (latencyMs === null) answer.firstTokenMs = null
    task.pay(AGENT, answer.costUsd)
    return Object.assign(answer, { input, latencyMs, parentSpanId: client.parentSpanId })
  }

  return { callTurn, usesSession: protocol.usesSession === true }
}

export type CallTurn = ReturnType<typeof createTurnCaller>['callTurn']

// Gets one run's transcript from the agent: a single reply, or a conversation.
import { jsonToText } from '@broks-forge/sdk/json'
import { toStorableText } from '@broks-forge/sdk/text'
import { summarizeConversation, type Conversation, type Transcript } from '../../../agents/transcript.ts'
import { createRequestBuilder } from '../../../agents/turn-request.ts'
import { datasetContent, parseItemInput, createItemLookups } from '../../../datasets/items/item.ts'
import { readScenario } from '../../../datasets/items/scenario.ts'
import { listMetricTypes } from '../../../metrics/score-keys.ts'
import { createScores } from '../../../metrics/scores.ts'
import { CallFailed, describeCallError } from '../../../platform/network/send.ts'
import { getPromptTemplate } from '../../../prompts/prompts.ts'
import { parseGateRules } from '../../jobs/stored-gate.ts'
import { roundMs, toTranscriptColumns } from '../../runs/stored-transcript.ts'
import { createTurnCaller, type CallLog, type TurnFailure } from './agent-turn.ts'
import { createScriptedUser, holdConversation } from './conversation.ts'
import { usageColumns, type FinishedRun } from './finished-run.ts'
import type { VersionContent } from '../../../versions/versions.ts'
import type { ActiveJob } from '../active-job.ts'
import { createSimulatedUser } from './simulator.ts'
import type { RunInProgress } from './run-in-progress.ts'

/** How often a run that a pause of Forge's left untimed is made again, in a job that is judged by its latency. */
const MAX_REPEATS = 2

type Outcome = Transcript | (TurnFailure & { conversation?: Conversation })

/** Gives a run that is not graded yet, with its transcript unless the agent failed. */
export function createAgentCaller(activeJob: ActiveJob, dataset: VersionContent, prompt: VersionContent | null) {
  const { job, credentials } = activeJob
  const content = datasetContent(dataset)
  const { callTurn, usesSession } = createTurnCaller(activeJob, content)
  const buildRequest = createRequestBuilder(prompt && getPromptTemplate(prompt), content)
  const lookups = createItemLookups(content, { withExpected: false })
  const { maxP95LatencyMs, latencyTolerance } = parseGateRules(job)
  const needsLatency =
    (maxP95LatencyMs ?? latencyTolerance) !== undefined ||
    listMetricTypes(credentials.getSettings(job).profile).includes('LATENCY')

  async function ask(task: RunInProgress, log: CallLog): Promise<Outcome> {
    const { item } = task.work
    const fromItem = lookups(item)
    const { turns, goal } = readScenario(content, item)
    const isSingle = !turns && !goal
    if (isSingle && !usesSession) {
      const request = buildRequest(fromItem)
      return callTurn(task, log, request, request.prompt ?? parseItemInput(item))
    }
    const { failed, ...conversation } = await holdConversation({
      task,
      log,
      callTurn,
      user: goal
        ? createSimulatedUser(activeJob, task, goal)
        : createScriptedUser(turns?.map(({ user }) => user) ?? [parseItemInput(item)]),
      // Under every name that the input has, it is the newest message, and never the text that describes the item.
      buildRequest: (said, earlier) =>
        buildRequest(
          lookups({ ...item, input: jsonToText(said), inputIsJson: typeof said !== 'string' }),
          said,
          earlier,
        ),
    })
    if (failed) return isSingle ? failed : { ...failed, conversation: { ...conversation, scriptLength: turns?.length } }
    const [first] = conversation.turns
    return isSingle && first
      ? { ...first, input: log.prompt ?? parseItemInput(item) }
      : summarizeConversation(conversation)
  }

  function toErrorColumns({ error, usage, latencyMs, conversation }: Extract<Outcome, TurnFailure>) {
    const message = describeCallError(error, credentials.redact)
    const errorClass = error instanceof CallFailed ? error.failure.errorClass : ('UNREADABLE_REPLY' as const)
    if (!conversation)
      return { errorClass, error: toStorableText(message), latencyMs, ...(usage && usageColumns(usage)) }
    const answered = summarizeConversation(conversation)
    const { transcript } = toTranscriptColumns(credentials.redact, answered)
    const costUsd = usage?.costUsd ? usage.costUsd + (answered.costUsd ?? 0) : answered.costUsd
    return {
      errorClass,
      error: toStorableText(message),
      latencyMs,
      transcript,
      ...usageColumns({ ...answered, costUsd }),
    }
  }

  return async (task: RunInProgress): Promise<{ run: FinishedRun; transcript?: Transcript }> => {
    const log: CallLog = { attempts: 0, wasPaused: false }
    let outcome = await ask(task, log)
    for (let repeats = 0; needsLatency && repeats < MAX_REPEATS; repeats++) {
      if (!log.wasPaused || 'error' in outcome || activeJob.stop) break
      log.wasPaused = false
      outcome = await ask(task, log)
    }
    if (outcome.latencyMs !== null) outcome.latencyMs = roundMs(outcome.latencyMs)
    const run: FinishedRun = {
      sequence: task.sequence,
      trial: task.trial,
      outcome: 'ERRORED',
      scores: createScores(),
      prompt: log.prompt && toStorableText(log.prompt),
      latencyMs: outcome.latencyMs,
      httpStatus: log.httpStatus,
      attempts: log.attempts,
      ending: outcome.conversation?.ending,
      simulatorCostUsd: task.simulatorCostUsd,
    }
    if ('error' in outcome) return { run: Object.assign(run, toErrorColumns(outcome)) }
    Object.assign(run, usageColumns(outcome), toTranscriptColumns(credentials.redact, outcome))
    return { run, transcript: outcome }
  }
}

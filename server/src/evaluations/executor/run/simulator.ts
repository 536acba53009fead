// The calls of a job's simulated user: under the job's retries and limits, and with their cost counted apart.
import { randomUUID } from 'node:crypto'
import { buildSimulatorMessages, readSimulatorReply } from '../../../agents/simulated-user.ts'
import { redactJson } from '../../../platform/secrets/redact.ts'
import { CallFailed, describeCallError } from '../../../platform/network/send.ts'
import { isInterruption } from './agent-turn.ts'
import type { User } from './conversation.ts'
import type { ActiveJob } from '../active-job.ts'
import type { RunInProgress } from './run-in-progress.ts'
import { RunClient } from './run-client.ts'

const SIMULATOR = 'the simulated user'

export function createSimulatedUser(activeJob: ActiveJob, task: RunInProgress, goal: string): User {
  const { job, credentials } = activeJob
  const { simulator } = credentials.getSettings(job).profile
  return async (turns) => {
    if (!simulator) return { ending: 'SIMULATOR_FAILED', failure: 'The job has no simulator.' }
    const { provider, model = '', maxTurns, instructions, parameters } = simulator
    if (turns.length >= maxTurns) return { ending: 'MAX_TURNS' }
    task.control.windDown.throwIfAborted()
    // A trace of its own, or a traced model's spans would count among the agent's.
    const client = new RunClient(task.caller('SIMULATOR', provider), task.uuid, randomUUID()).model(provider)
    const messages = buildSimulatorMessages(goal, turns, instructions).map((message) =>
      redactJson(credentials.redact, message),
    )
    try {
      const completion = await client.generate({ model, messages, parameters })
      task.pay(SIMULATOR, completion.costUsd)
      if (completion.costUsd !== null) task.simulatorCostUsd = (task.simulatorCostUsd ?? 0) + completion.costUsd
      activeJob.observeGrader(SIMULATOR, null)
      const says = readSimulatorReply(completion, turns.length === 0)
      return says === null ? { ending: 'USER_STOPPED' } : { says }
    } catch (error) {
      if (isInterruption(error as Error)) throw error
      if (error instanceof CallFailed) activeJob.observeGrader(SIMULATOR, error, 'retry')
      return { ending: 'SIMULATOR_FAILED', failure: describeCallError(error as Error, credentials.redact) }
    }
  }
}

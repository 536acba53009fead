// How a job's metrics reach their judges and scorers: under its retries and limits, and with their cost counted.
import { randomUUID } from 'node:crypto'
import { stringifyJson } from '@broks-forge/sdk/json'
import type { LocalSample, Sample } from '../../../metrics/scorer.ts'
import { replyText } from '../../../platform/network/outbound.ts'
import { CallFailed } from '../../../platform/network/send.ts'
import type { ModelUsage } from '../../../providers/model-client.ts'
import { parsePins } from '../../jobs/pins.ts'
import { createCodeCaller } from './code-scoring.ts'
import type { FinishedRun } from './finished-run.ts'
import type { ActiveJob } from '../active-job.ts'
import type { RunInProgress } from './run-in-progress.ts'
import { RunClient } from './run-client.ts'

interface RemoteScoring extends Omit<Sample, keyof LocalSample> {
  /** How each call ended, in order. */
  endings: [grader: string, fault: CallFailed | null][]
}

export function createRemoteScoring(activeJob: ActiveJob, task: RunInProgress, run: FinishedRun): RemoteScoring {
  const { credentials, job } = activeJob
  const endings: RemoteScoring['endings'] = []

  function storeAnswer() {
    task.work.ungraded = task.recordAttempts(run)
    task.control.storeAnswer(task.work)
  }

  function openClient(target: 'JUDGE' | 'SCORER', provider?: string) {
    storeAnswer()
    // A trace of their own, or a traced judge's spans would count among the agent's.
    return new RunClient(task.caller(target, provider), task.uuid, randomUUID())
  }

  async function counted<Result>(grader: string, calling: Promise<Result>, getCost: (result: Result) => number | null) {
    try {
      const result = await calling
      const costUsd = getCost(result)
      if (costUsd !== null) run.judgeCostUsd = (run.judgeCostUsd ?? 0) + costUsd
      task.pay(grader, costUsd)
      endings.push([grader, null])
      return result
    } catch (error) {
      if (error instanceof CallFailed) endings.push([grader, error])
      throw error
    } finally {
      task.recordAttempts(run)
    }
  }
  const getCost = ({ costUsd }: ModelUsage) => costUsd

  return {
    endings,
    lendSlot: task.control.lendSlot,
    callCode: createCodeCaller(activeJob, task.control, storeAnswer),
    async post(endpoint, payload) {
      const url = new URL(endpoint.url)
      const sending = openClient('SCORER').to(endpoint)({ url, headers: {}, body: stringifyJson(payload) })
      const reply = await counted(credentials.redact(`the scorer at ${url.origin}${url.pathname}`), sending, () => null)
      return replyText(reply)
    },
    models(providerId) {
      const client = openClient('JUDGE', providerId).model(providerId)
      const named = (model: string) => `the model ${model} of "${parsePins(job).providers?.[providerId]?.name}"`
      return {
        generate: (request) => counted(named(request.model), client.generate(request), getCost),
        embed: (request) => counted(named(request.model), client.embed(request), getCost),
      }
    },
  }
}

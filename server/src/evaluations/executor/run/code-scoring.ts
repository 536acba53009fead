// How a run's CODE metrics reach the runner. They are not retried: a function that throws would throw again.
import { stringifyJson } from '@broks-forge/sdk/json'
import type { Transcript } from '../../../agents/transcript.ts'
import { toScorerRequest } from '../../../metrics/scorer-request.ts'
import type { LocalSample, Sample } from '../../../metrics/scorer.ts'
import type { CodeVerdict } from '../../../platform/network/runner-protocol.ts'
import { hasBase64Slots } from '../../../platform/network/streamed-body.ts'
import { redactJson } from '../../../platform/secrets/redact.ts'
import type { ActiveJob } from '../active-job.ts'
import type { LaneControl } from '../lanes/claimed-run.ts'

/** Metrics that ask at the same time about the same transcript share one call. */
export function createCodeCaller(activeJob: ActiveJob, control: LaneControl, onCall: () => void): Sample['callCode'] {
  let gathering: Map<Transcript, { scorers: string[]; verdicts: Promise<CodeVerdict[]> }> | undefined

  async function send(sample: LocalSample, scorers: string[]) {
    const { job, files, relay, credentials } = activeJob
    const { latencyMs, costUsd, finishReason, inputTokens, outputTokens } = sample.transcript
    const amounts = { latencyMs, costUsd, finishReason, inputTokens, outputTokens }
    gathering?.delete(sample.transcript)
    onCall()
    const body = stringifyJson(redactJson(credentials.redact, Object.assign(toScorerRequest(sample), amounts), false))
    const streamed = hasBase64Slots(body) ? await files.open(body, control.windDown) : undefined
    try {
      return await relay.score(scorers, { body, streamed, timeoutMs: job.timeoutMs, signal: control.halt })
    } finally {
      streamed?.release()
    }
  }

  return async (label, sample) => {
    let group = (gathering ??= new Map()).get(sample.transcript)
    if (!group) {
      const scorers: string[] = []
      group = { scorers, verdicts: Promise.resolve().then(() => send(sample, scorers)) }
      gathering.set(sample.transcript, group)
    }
    const index = group.scorers.push(label) - 1
    return (await group.verdicts)[index] ?? { error: 'The runner gave no result for it.' }
  }
}

// The thresholds of the advisor and the root-cause analysis. `FORGE_THRESHOLDS` changes any of them.
import * as z from 'zod'

const DEFAULTS = {
  promptCharacters: 8000,
  promptVariables: 12,
  modelJobs: 3,
  cheaperShare: 0.15,
  fasterShare: 0.2,
  fasterMs: 25,
  sameCostShare: 0.1,
  wastedSpendShare: 0.2,
  tokensPerRun: 4000,
  costJumpShare: 0.5,
  failingCallShare: 0.2,
  flakyShare: 0.05,
  latencyMs: 12_000,
  chunkSize: 1500,
  similarity: 0.7,
  documents: 12,
  retrievalScore: 0.5,
  criticalShare: 0.5,
  highShare: 0.2,
  mediumShare: 0.05,
  relatedDays: 14,
}

export type Thresholds = typeof DEFAULTS

const NAMES = Object.keys(DEFAULTS)

/** Such as `latencyMs=5000,tokensPerRun=8000`. */
export const thresholdsSetting = z
  .string()
  .transform((list, context) => {
    const thresholds = { ...DEFAULTS }
    for (const entry of list.split(',').filter((part) => part.trim())) {
      const [, name = '', value] = /^\s*(\w+)\s*=\s*(\d+(?:\.\d+)?)\s*$/.exec(entry) ?? []
      if (NAMES.includes(name)) thresholds[name as keyof Thresholds] = Number(value)
      else context.addIssue(`has "${entry.trim()}", which is not NAME=NUMBER for one of ${NAMES.join(', ')}`)
    }
    return thresholds
  })
  .prefault('')

import { storedAgentSchema } from '@broks-forge/sdk/schema/agent'
import { storedProfileSchema } from '@broks-forge/sdk/schema/stored-profile'
import * as z from 'zod'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { createJsonParser, keySchema } from '../../platform/database/stored-json.ts'
import { providerPinSchema } from '../../providers/pin.ts'
import type { Endpoint } from '../../versions/secrets.ts'
import { OBSTACLES } from '../reuse/obstacles.ts'
import { parseGateRules } from './stored-gate.ts'
import { isPart } from './part.ts'

/** What a job runs, with its secrets masked. Nothing is read from anywhere else, so no later edit can change a job. */
const pinsSchema = z.object({
  agent: storedAgentSchema.extend({ url: z.string() }),
  profile: storedProfileSchema,
  /** The profile's artifact. */
  profileId: z.string().optional(),
  /** By the `provider:` id with which the agent and the metrics name them. */
  providers: z.record(z.string(), providerPinSchema).optional(),
  /** The names that the prompt's placeholders use. */
  promptVariables: z.array(z.string()).optional(),
  /** Of a re-score that was given a dataset: the items that it took from there, and those whose request differed. */
  corrections: z.object({ taken: z.number(), kept: z.number() }).optional(),
  /** Of a job that was asked to reuse: the job that this stood for, and why none of its answers could be taken. */
  reuse: z.object({ jobId: z.string().optional(), obstacle: keySchema(OBSTACLES).optional() }).optional(),
  /** It reuses answers, or is a retry or a re-score of a job that did. */
  hasReusedAnswers: z.boolean().optional(),
  /** It takes its source's grades where they still hold. */
  keepsGrades: z.boolean().optional(),
  /** What kept the items' input from the agent. */
  unsentInput: z.string().optional(),
  /** Its items are conversations, and nothing in a request ties a turn to those before it. */
  lacksHistory: z.boolean().optional(),
  /** The parameters that were set for a model, and that it is not sent as written. */
  droppedParameters: z.array(z.object({ model: z.string(), names: z.array(z.string()) })).optional(),
  /** The versions of the rules behind its results. They differ where a re-score has graded an older job's outputs. */
  readingRules: z.number().optional(),
  gradingRules: z.number().optional(),
})

export type Pins = z.output<typeof pinsSchema>

/** These say where a job's runs came from. Jobs whose other pins are equal sent and graded alike. */
export const ORIGIN_PINS = ['corrections', 'reuse', 'hasReusedAnswers', 'keepsGrades'] satisfies (keyof Pins)[]

export const parsePins = createJsonParser('EvaluationJob', 'pins', pinsSchema)

/** The users' own services that the server calls for a job. */
export function listJobEndpoints(job: EvaluationJob): Endpoint[] {
  const { agent, profile } = parsePins(job)
  const scorers = profile.metrics.filter((metric) => metric.type === 'CUSTOM')
  return job.derivation === 'RESCORE' || agent.runOn ? scorers : [agent, ...scorers]
}

/** What a runner must call for a job. Null if the server makes every call. */
export function findRunnerNeeds(job: Pick<EvaluationJob, 'pins' | 'derivation'>) {
  const { agent, profile } = parsePins(job)
  const callsAgent = agent.runOn !== undefined && job.derivation !== 'RESCORE'
  const scorers = profile.metrics.filter((metric) => metric.type === 'CODE')
  return callsAgent || scorers.length > 0 ? { callsAgent, scorers } : null
}

export const isJobActive = ({ status }: Pick<EvaluationJob, 'status'>) => status === 'PENDING' || status === 'RUNNING'

type Ending = Pick<EvaluationJob, 'status' | 'stoppedAfter'>

/** Every run that it planned has finished. */
export const hasPlannedRuns = (job: Ending) => job.status === 'COMPLETED' && job.stoppedAfter === null

/** And those are of every item of its dataset. */
export const hasAllRuns = (job: Ending & Pick<EvaluationJob, 'partItems'>) => hasPlannedRuns(job) && !isPart(job)

export const stoppedEarly = (job: Ending) => job.status === 'COMPLETED' && job.stoppedAfter !== null

export const failsFast = (job: Pick<EvaluationJob, 'gate' | 'baselineId' | 'importedBaselineId'>) =>
  parseGateRules(job).failFast === true && Boolean(job.baselineId ?? job.importedBaselineId)

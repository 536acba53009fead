// The plain facts that the advisors read. Every id in them is a bare UUID.
import type { GateRules } from '@broks-forge/sdk/schema/job'
import type { HealthState } from '../../../generated/prisma/client.ts'
import type { Flips } from '../../evaluations/reads/flips.ts'
import type { Summary } from '../../evaluations/summaries/summary.ts'
import type { Retrievals } from '../../evaluations/spans/retrievals.ts'
import type { Callers } from '../causes.ts'

/** How many earlier jobs make up an agent's history on a dataset. */
export const HISTORY_JOBS = 5

export interface JobOutline {
  id: string
  agentVersionId: string
  agentVersionNumber: number
  promptVersionId: string | null
  datasetVersionId: string
  profileVersionId: string | null
  trials: number
  model: string | null
  costPerRunUsd: number | null
}

export interface JobFacts extends JobOutline {
  datasetName: string
  retries: number
  /** They were erased or have expired. */
  hasLostTexts: boolean
  callers: Callers
  gate: GateRules
  /** Its LATENCY, COST and TOKEN_COUNT metrics that apply to every run. */
  ceilings: { type: 'LATENCY' | 'COST' | 'TOKEN_COUNT'; threshold: number; passed: number; failed: number }[]
  /** Why it stopped, if a rate limit stopped it. */
  rateLimitStop: string | null
  /** With no metrics and no paired counts. */
  summary: Summary
}

/** A job that advice on its agent is based on. */
export interface RecentJob extends JobFacts {
  /** False where it tried a version, a prompt or a model that is not in use. */
  isInUse: boolean
  /** On the same dataset, newest first. */
  earlier: JobOutline[]
  failingCostUsd: number | null
  retrievals: Retrievals | null
  /** Over this job and the last that pinned the same. Null if there are none, or if none of its runs failed. */
  flips: Flips | null
  /** The jobs that ran to the end on the same items with the same prompt and profile, this one included. */
  jobsOnItems: number
  /** The newest of those for each other model. */
  rivals: JobFacts[]
}

export interface VersionFacts<Content> {
  id: string
  number: number
  content: Content
  previous: { number: number; content: Content } | null
  /** Scored in the newest job that ran it. */
  items: number
}

export interface AgentSetup {
  /** Its own, or its provider's. Null for code. */
  url: string | null
  runOn?: 'CLIENT' | undefined
  provider?: string | undefined
  protocol: string
  headerNames: string[]
  parameters?: unknown
}

export interface AgentFacts {
  id: string
  /** The active one. */
  version: VersionFacts<AgentSetup>
  capabilities: string[]
  metadata: unknown
  health: { state: HealthState; detail: string | null } | null
  /** Origins that an operator or an administrator has declared to be private. */
  privateOrigins: string[]
  /** Newest first. */
  jobs: RecentJob[]
}

export type PromptFacts = VersionFacts<string>

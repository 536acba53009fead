export const STAGE_NAMES = {
  PROMPT: 'The prompt is filled in.',
  MEMORY: 'The agent reads and writes its memory.',
  RETRIEVER: 'The agent finds documents.',
  TOOLS: 'The agent uses tools.',
  MODEL: "The model answers. Without spans of a model, this is Forge's whole call to the agent.",
  PARSER: 'The answer is read from the reply.',
  OUTPUT: 'The answer is graded.',
}

export const STAGE_STATUSES = {
  OK: 'It was seen, and nothing was wrong.',
  WARN: 'It finished, with something that deserves a look.',
  ERROR: 'It failed.',
  SKIPPED: 'It is known not to have happened.',
  NOT_INSTRUMENTED: 'Nothing was reported, or it is no longer kept, so it may or may not have happened.',
}

export type StageName = keyof typeof STAGE_NAMES
export type StageStatus = keyof typeof STAGE_STATUSES

export interface StageAssessment {
  status: StageStatus
  detail: string | null
  explanation: string
}

export interface Stage extends StageAssessment {
  name: StageName
  startMs: number | null
  durationMs: number | null
  spanIds: string[]
}

export const createAssessment = (status: StageStatus, detail: string | null, explanation: string): StageAssessment => ({
  status,
  detail,
  explanation,
})

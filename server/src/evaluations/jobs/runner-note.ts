// The server saw none of the calls that a runner made, so the record says what it only knows from one.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { parsePins } from './pins.ts'

type ReportedPart = 'outputs' | 'scores'

/** It goes by the pins, so a re-score has the outputs of its source. */
export function listReportedByRunner(job: Pick<EvaluationJob, 'pins'>): ReportedPart[] {
  const { agent, profile } = parsePins(job)
  const hasScorer = profile.metrics.some(({ type }) => type === 'CODE')
  return [...(agent.runOn ? (['outputs'] as const) : []), ...(hasScorer ? (['scores'] as const) : [])]
}

const PART_WORDS = { outputs: 'outputs', scores: 'CODE scores' }

/** Null if the server made every call. */
export function formatRunnerNote(job: Pick<EvaluationJob, 'pins'>) {
  const parts = listReportedByRunner(job).map((part) => PART_WORDS[part])
  return parts.length > 0 ? `Its ${parts.join(' and ')} were reported by a runner.` : null
}

export const addRunnerNote = (text: string, job: Pick<EvaluationJob, 'pins'>) =>
  [text, formatRunnerNote(job) ?? []].flat().join(' ')

/** For an export, which has no such key if the server made every call. */
export function markReportedByRunner(job: Pick<EvaluationJob, 'pins'>) {
  const reportedByRunner = listReportedByRunner(job)
  return reportedByRunner.length > 0 ? { reportedByRunner } : null
}

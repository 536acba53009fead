// What a job says of what it reused, wherever its results are shown.
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { parsePins } from '../jobs/pins.ts'
import { countFinishedRuns } from '../summaries/rates.ts'
import { parseSummary } from '../summaries/summary.ts'
import { describeObstacle } from './obstacles.ts'

/** Null if it reused nothing, and was not asked to. */
export function describeReuse(job: EvaluationJob) {
  const [{ reuse }, summary] = [parsePins(job), parseSummary(job)]
  if (reuse?.obstacle) return describeObstacle(reuse.obstacle, reuse.jobId)
  if (!summary?.reused) return null
  const { answers, grades } = summary.reused
  const share = `${formatCount(answers)} of ${pluralize(countFinishedRuns(summary), 'answer')}`
  if (job.derivation === 'REUSE')
    return `Reused from an earlier job (evaluation:${job.sourceId}): ${share}${grades > 0 ? ` and ${pluralize(grades, 'grade')}` : ''}. They were not measured or paid for again.`
  const sentences = [
    answers > 0 && `The job that it started from had reused ${share}.`,
    grades > 0 &&
      job.derivation === 'RESCORE' &&
      `It kept ${pluralize(grades, 'grade')} of unchanged judges and scorers. To ask them again, say so when you re-score (\`--regrade\`).`,
  ]
  return sentences.filter(Boolean).join(' ') || null
}

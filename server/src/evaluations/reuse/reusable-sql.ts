// Which runs may be reused, and how a job or a run that holds copies is told from one that made its own calls.
import { Prisma } from '../../../generated/prisma/client.ts'
import { SECRET_MASK } from '../../platform/secrets/redact.ts'

const isWhole = (column: string) => `strpos(coalesce("${column}", ''), '${SECRET_MASK}') = 0`

/** A condition on a run: it came to its end, and what was stored is what the agent said. */
export const IS_REUSABLE = Prisma.raw(`outcome <> 'ERRORED' AND ending IS DISTINCT FROM 'SIMULATOR_FAILED'
  AND ${['output', 'toolCalls', 'transcript'].map(isWhole).join(' AND ')}`)

/** A condition on a row `j` of "EvaluationJob": it holds answers that another job was given, by reuse, retry or re-score. */
export const HAS_COPIED_ANSWERS = Prisma.sql`(j."sourceId" IS NOT NULL)`

/** On a row `j`: `reuse` gave it some answers, or gave them to the job that it retried or re-scored. */
export const HAS_REUSED_ANSWERS = Prisma.sql`(${HAS_COPIED_ANSWERS} AND j.pins -> 'hasReusedAnswers' IS NOT NULL)`

/** On a row `j` that has ended: all of its answers are reused. */
export const REUSED_EVERY_ANSWER = Prisma.sql`(${HAS_COPIED_ANSWERS}
  AND (j.summary #> '{reused,answers}')::int = nullif(j.passed + j.failed + j.errored + j.unscored, 0)) IS TRUE`

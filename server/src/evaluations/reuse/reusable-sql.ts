// Which runs may be reused, and how a job or a run that holds copies is told from one that made its own calls.
import { Prisma } from '../../../generated/prisma/client.ts'
import { SECRET_MASK } from '../../platform/secrets/redact.ts'

const isWhole = (column: string) => `strpos(coalesce("${column}", ''), '${SECRET_MASK}') = 0`

/** A condition on a run: it came to its end, and what was stored is what the agent said. */
export const IS_REUSABLE = Prisma.raw(`outcome <> 'ERRORED' AND ending IS DISTINCT FROM 'SIMULATOR_FAILED'
  AND ${['output', 'toolCalls', 'transcript'].map(isWhole).join(' AND ')}`)

/** A condition on a row `j` of "EvaluationJob": it holds answers that another job was given, by reuse, retry or re-score. */
export const HAS_COPIED_ANSWERS = Prisma.sql`(j."sourceId" IS NOT NULL)`

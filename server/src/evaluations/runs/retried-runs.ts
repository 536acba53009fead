// Which runs a retry makes again. It copies the others, so that it cannot turn a failure into a pass.
import { Prisma } from '../../../generated/prisma/client.ts'

export const isRetried = ({ outcome, ending }: { outcome: string; ending?: string | null | undefined }) =>
  outcome === 'ERRORED' || (outcome === 'UNSCORED' && ending === 'SIMULATOR_FAILED')

export const isCopiedSql = Prisma.sql`outcome <> 'ERRORED' AND (outcome <> 'UNSCORED' OR ending IS DISTINCT FROM 'SIMULATOR_FAILED')`

import type { Services } from '../../platform/context.ts'
import { FAULTS } from '../../platform/health.ts'

/** The status and body of `/readyz`. */
export async function checkReadiness({ health }: Pick<Services, 'health'>) {
  const cause = await health.fault()
  return cause
    ? ([503, { status: 'unavailable', cause, message: FAULTS[cause] }] as const)
    : ([200, { status: 'ready' }] as const)
}

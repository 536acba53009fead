import { describedEnum } from '../platform/builder.ts'
import { SEVERITIES } from './severity.ts'

export const SeverityEnum = describedEnum('Severity', 'How much something matters.', SEVERITIES)

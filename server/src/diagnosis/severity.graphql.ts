import { describedEnum } from '../platform/graphql/builder.ts'
import { SEVERITIES } from './severity.ts'

export const SeverityEnum = describedEnum('Severity', 'How much something matters.', SEVERITIES)

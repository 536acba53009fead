// Labels and colours for severities.
import { ArrowDown, ArrowUp, Equal, Info, OctagonAlert, type LucideIcon } from 'lucide-react'
import type { Schema } from '../../api/graphql.ts'
import { StatusLabel, type StatusDisplay } from '../display/status.tsx'

/** From the gravest down. */
export const SEVERITY_LABELS: Record<Schema<'Severity'>, StatusDisplay & { Icon: LucideIcon }> = {
  CRITICAL: { tone: 'bad', word: 'Critical', Icon: OctagonAlert },
  HIGH: { tone: 'bad', word: 'High', Icon: ArrowUp },
  MEDIUM: { tone: 'warn', word: 'Medium', Icon: Equal },
  LOW: { tone: 'same', word: 'Low', Icon: ArrowDown },
  INFO: { tone: 'same', word: 'Info', Icon: Info },
}

export function SeverityLabel({ severity }: { severity: Schema<'Severity'> }) {
  const { tone, word, Icon } = SEVERITY_LABELS[severity]
  return <StatusLabel tone={tone} word={word} icon={<Icon className="size-3.5" />} />
}

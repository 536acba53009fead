import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import type { DatasetChecks } from '../../datasets/items/item.ts'
import { findValueName } from '../../metrics/extracted-value.ts'

/** Refuses an `of` that names nothing which the agent extracts. */
export function requireExtractedValues(
  { extract = {} }: Pick<AgentSettings, 'extract'>,
  metrics: Metric[],
  checks: DatasetChecks | undefined,
) {
  const readers = [
    ...metrics.map((metric) => ({ user: `The metric ${metric.label}`, name: findValueName(metric) })),
    ...(checks?.values ?? []).map(({ label, name }) => ({ user: `The check ${label}`, name })),
  ]
  const unmet = readers.find(({ name }) => name !== undefined && !Object.hasOwn(extract, name))
  if (!unmet) return
  const offered = formatQuotedList(Object.keys(extract).sort()) || 'nothing'
  throw badInput(
    `${unmet.user} reads "${unmet.name}", but the agent extracts ${offered}. Add the value's JSONPath to the agent's extracted values (\`extract\`).`,
    'metrics',
  )
}

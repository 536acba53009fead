// What the web app's forms call each setting.
import { capitalize } from './format.ts'

const ACRONYMS = /\b(json|llm|http|rag|ai|rest|url|api|f1|usd|a2a)\b/gi

/** `NUMERIC_MATCH` and `caseSensitive` as a person would write them. */
export function humanizeName(name: string) {
  const spaced = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[_.-]/g, ' ')
    .toLowerCase()
  return capitalize(spaced).replace(ACRONYMS, (word) => word.toUpperCase())
}

/** A key that is not here is its own label, in words. */
const LABELS = new Map(
  Object.entries({
    output: 'Output path',
    usage: 'Usage path',
    toolCalls: 'Tool calls path',
    session: 'Session path',
    extract: 'Extracted values',
    auth: 'Credentials',
    codeHash: 'Code',
    providerId: 'Provider',
    maxTurns: 'Most turns',
    records: 'Path to the items',
    ifExpected: 'Only if expected',
    when: 'Only for items with',
    of: 'What to grade',
    onlyIfUsed: 'Only where a check uses it',
    list: 'Read a list',
    tools: 'Expected calls',
    mode: 'Must make',
    argumentMatch: 'Arguments',
    ordered: 'In the expected order',
    only: 'Look only at these tools',
    forbidden: 'Forbidden tools',
    maxCalls: 'Most calls allowed',
    before: 'Tools that must come first',
    k: 'Documents that count (k)',
    minPassRate: 'Lowest pass rate',
    metricFloors: 'Floors for single metrics',
    sliceFloors: 'Floors for slices',
    maxRegressed: 'Most regressed items',
    tokensTolerance: 'Token tolerance',
    maxTrials: 'Most automatic trials',
    maxCostUsd: 'Most cost',
    timeoutMs: 'Timeout (ms)',
    spanWaitMs: 'Wait for spans (ms)',
    requestsPerMinute: 'Requests a minute',
  }),
)

export const labelKey = (key: string) => LABELS.get(key) ?? humanizeName(key)

const ENTRY_NAMES = new Map(
  Object.entries({ metrics: 'Metric', messages: 'Message', turns: 'Turn', checks: 'Check', headers: 'Header' }),
)

/** They only group fields, or stand for the one item on the form. */
const UNSHOWN = /^(?:gate|version|options|add\[\d+\]|change\[\d+\])\.(?=.)/

/** The keys under these are the user's own, and are shown as they were written. */
const USERS_KEYS = /^(parameters|metadata|schema|arguments|extract|headers|when|where|body)$/

/** `metrics[1].ifExpected` is "Metric 2: Only if expected". */
export function labelPath(path: string): string {
  const [, key, entry, rest] = /^(\w+)(?:\[(\d+|"(?:[^"\\]|\\.)*")\])?\.?(.*)$/s.exec(path.replace(UNSHOWN, '')) ?? []
  if (key === undefined) return path
  const name = entry === undefined ? labelKey(key) : (ENTRY_NAMES.get(key) ?? labelKey(key))
  const label = entry === undefined ? name : `${name} ${entry.startsWith('"') ? entry : Number(entry) + 1}`
  if (!rest) return label
  return `${label}: ${USERS_KEYS.test(key) && entry === undefined ? rest : labelPath(rest)}`
}

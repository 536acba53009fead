// The one place where the server's sentences lose their asides. A field that is not listed is shown as it came.
import { removeAsides } from '@broks-forge/sdk/asides'
import type { FieldProblem } from '@broks-forge/sdk/errors'
import { labelPath } from '@broks-forge/sdk/field-labels'
import { DIFFERS } from '@broks-forge/sdk/score-wording'
import { nameMetricsIn } from './metric-names.ts'

/** Forge writes these, on any type that has them. */
const EVERYWHERE = ['headline', 'stateReason', 'explanation', 'recommendation', 'statement']

const WRITTEN_BY_FORGE: Record<string, string[] | undefined> = {
  Action: ['text'],
  AdvisorReport: ['summary', 'wouldHelp'],
  AgentAttempt: ['error'],
  BaselineDepth: ['warning'],
  Concern: ['reason'],
  ErasurePreview: ['goes', 'stays'],
  Estimate: ['notes'],
  EvaluationJob: ['cause', 'runnerNote', 'statusReason'],
  Evidence: ['reason'],
  Gate: ['notes', 'reasons'],
  Finding: ['title'],
  GateCheck: ['name', 'reason'],
  HealthCheck: ['detail'],
  ImportProblem: ['message'],
  InvestigationSummary: ['outcome'],
  ItemMetricResult: ['detail'],
  ItemResult: ['error'],
  LeaderboardEntry: ['unranked'],
  NextStep: ['reason'],
  Part: ['description'],
  Pattern: ['detectionHint', 'occurrenceRule', 'remediation', 'summary'],
  Precedent: ['cause'],
  ProviderProbe: ['error'],
  Recommendation: ['howToFix', 'title', 'whatChanged', 'why'],
  Result: ['detail'],
  Reuse: ['whyNone'],
  Run: ['error', 'unscoredReason'],
  Stage: ['detail'],
  Statement: ['text'],
  Transcript: ['simulatorFailure'],
}

/** A version's notes are its maker's, but for these. */
const SAVED_FAILURES = /^The items of .* in a job \(evaluation:/

type Data = Record<string, unknown>

function isWrittenByForge(data: Data, field: string) {
  // A judge or a scorer explains the grade that it gave, and code words what it throws.
  if (field === 'detail' && typeof data.passed === 'boolean') return String(data.detail).startsWith(DIFFERS)
  if (field === 'notes' && SAVED_FAILURES.test(String(data.notes))) return true
  if (field === 'error' && data.errorClass === 'CODE_ERROR') return false
  return EVERYWHERE.includes(field) || Boolean(WRITTEN_BY_FORGE[String(data.__typename)]?.includes(field))
}

/** A query's result, as a page shows it. What has no aside keeps its identity. */
export function toScreenWording(value: unknown, isForges = false, isAboutFile = false): unknown {
  if (typeof value === 'string') {
    if (!isForges) return value
    // A file has to spell a metric's type as the API does.
    return isAboutFile ? removeAsides(value) : nameMetricsIn(removeAsides(value))
  }
  if (Array.isArray(value)) {
    const list = value.map((entry) => toScreenWording(entry, isForges))
    return list.every((entry, index) => entry === value[index]) ? value : list
  }
  // An object without a type is a user's JSON.
  if (typeof value !== 'object' || value === null || !('__typename' in value)) return value
  return rewordFields(value)
}

export function rewordFields(data: Data) {
  let reworded = data
  for (const [field, value] of Object.entries(data)) {
    const shown = toScreenWording(value, isWrittenByForge(data, field), data.__typename === 'ImportProblem')
    if (shown !== value) reworded = { ...reworded, [field]: shown }
  }
  return reworded
}

const MISSING_ID = /^There is no ([\w ]+) "[\w-]+:[0-9a-f-]{36}"/

/** A sentence about one field starts with its path, which gives way to its label. */
export function rewordError(message: string, fields: FieldProblem[] = [], getLabel = labelPath) {
  const lines = message.split('\n').map((line) => {
    const field = fields.find(({ path }) => path && line.startsWith(path) && /^[ ,]/.test(line.slice(path.length)))
    return field ? getLabel(field.path) + line.slice(field.path.length) : line
  })
  return nameMetricsIn(removeAsides(lines.join('\n'))).replace(MISSING_ID, 'There is no such $1')
}

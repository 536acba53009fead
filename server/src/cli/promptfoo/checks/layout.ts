// Where each check is written: among the suite's metrics, in a case, or in the file of scorers.
import { truncate } from '@broks-forge/sdk/format'
import { escapeBraces } from '@broks-forge/sdk/prompt'
import { metricTypeSchema } from '@broks-forge/sdk/schema/stored-profile'
import { fillText, listPlaceholders, parseTemplate } from '@broks-forge/sdk/template'
import type { Columns } from '../columns.ts'
import type { Vars } from '../config/template.ts'
import { escapeCheckVariables, escapeVariables, mapStrings } from '../escapes.ts'
import { createNamer, findFreeName, toIdentifier } from '../names.ts'
import { createLookup, toTemplate, type Row } from '../prompts.ts'
import { CHECKS_FILE, Code, formatValue } from '../scripts.ts'
import type { Check } from './checks.ts'

export interface CheckedRow extends Row {
  checks: Check[]
}

const LEFT_OVER = 'Left over'

/** promptfoo passes a test with no assertions. Forge would leave it unscored. */
const ANSWERED = { type: 'LENGTH', label: 'Answered', min: 0 }

/** The one metric that gives each of these checks, with placeholders if they differ only by their cases' variables. */
function generalize(checks: Check[], rows: Row[], columns: Columns) {
  const { metric, assertion } = checks[0] as Check
  const isSameBut = (key: string) =>
    new Set(checks.map((each) => JSON.stringify({ ...each.metric, [key]: 0 }))).size === 1
  if (!metric || isSameBut('')) return metric
  const key = 'rubric' in metric ? 'rubric' : 'value'
  if (typeof assertion.written.value !== 'string' || metric.type === 'JSON_MATCH' || !isSameBut(key)) return undefined
  const template = toTemplate(assertion.written.value, columns)
  const parsed = parseTemplate(template)
  const fits = rows.every(({ cells }, index) => {
    const lookUp = createLookup(cells)
    const text = fillText(parsed, lookUp)
    const isFilled = listPlaceholders(parsed).every(({ name }) => lookUp(name) !== undefined)
    // Forge would read a cell that looks like a list as alternatives.
    return (
      isFilled &&
      !/^\s*[[{]/.test(text) &&
      escapeBraces(key === 'rubric' ? text.trim() : text) === checks[index]?.metric?.[key]
    )
  })
  return fits ? { ...metric, [key]: template } : undefined
}

/** Takes out of the rows each of `defaultTest`'s checks that one metric can stand for. */
function hoistDefaults(rows: CheckedRow[], columns: Columns) {
  return (rows[0]?.checks ?? []).flatMap((first) => {
    const { written, name } = first.assertion
    const isSame = ({ assertion, code }: Check) =>
      assertion.written === written && assertion.name === name && code === first.code
    const checks = first.isDefault ? rows.flatMap((row) => row.checks.find(isSame) ?? []) : []
    const metric = checks.length === rows.length && generalize(checks, rows, columns)
    if (checks.length < rows.length || (first.metric && !metric)) return []
    for (const [index, row] of rows.entries())
      row.checks = row.checks.toSpliced(row.checks.indexOf(checks[index] as Check), 1)
    return metric ? { assertion: first.assertion, isDefault: true, metric } : first
  })
}

interface Options {
  columns: Columns
  isWeighed: boolean
  /** Whether promptfoo's `metric` names the results. */
  isNamed: boolean
}

export function layOutChecks(given: CheckedRow[], { columns, isWeighed, isNamed }: Options) {
  const rows = given.map((row) => ({ ...row, cells: { ...row.cells } }))
  /** A label is a suite's metric, a scorer that cases use, or a check of cases' own, and never two of these. */
  const kinds = new Map([LEFT_OVER, ANSWERED.label, ...metricTypeSchema.options].map((label) => [label, 'reserved']))
  /** By label and source, the numbers of the cases. */
  const scorers = new Map<string, Map<string, number[]>>()

  function claimLabel({ assertion, metric }: Check, kind: string, taken: Set<string>) {
    const name = isNamed && assertion.name ? truncate(assertion.name.replace(/[${}]/g, ''), 80).trim() : ''
    if (metric && !name) return undefined
    const label = findFreeName(
      name || assertion.written.type,
      (each) => taken.has(each) || (kinds.get(each) ?? kind) !== kind,
    )
    kinds.set(label, kind)
    taken.add(label)
    return label
  }

  function addScorer(label: string, code: string, number: number) {
    const variants = scorers.get(label) ?? new Map<string, number[]>()
    if (!variants.has(code)) variants.set(code, [])
    variants.get(code)?.push(number)
    scorers.set(label, variants)
  }

  function toMetric(
    { metric, assertion: { weight } }: Check,
    label: string | undefined,
    escape: (text: string) => string,
  ) {
    const { type, ...options } = mapStrings(metric as Vars, escape)
    return { type, label, ...options, weight: isWeighed && weight !== 1 ? weight : undefined }
  }

  const general = new Set<string>()
  const metrics: Vars[] = hoistDefaults(rows, columns).flatMap((check) => {
    const label = claimLabel(check, 'general', general)
    if (check.metric) return toMetric(check, label, escapeVariables)
    addScorer(label as string, check.code, 0)
    return []
  })
  const hasGeneral = metrics.length + scorers.size > 0
  // `passThreshold` needs the suite to have a metric.
  const isAnsweredShared = isWeighed && !hasGeneral
  if (isAnsweredShared) metrics.push({ ...ANSWERED, onlyIfUsed: true })

  const lists = rows.map(({ checks, test }, index) => {
    const taken = new Set<string>()
    const list: Vars[] = checks.map((check) => {
      const label = claimLabel(check, check.metric ? 'own' : 'used', taken)
      if (check.metric) return toMetric(check, label, escapeCheckVariables)
      addScorer(label as string, check.code, index + 1)
      return { use: label }
    })
    if (test.blockers.length > 0) list.push({ use: LEFT_OVER })
    return list.length > 0 || hasGeneral ? list : [isAnsweredShared ? { use: ANSWERED.label } : ANSWERED]
  })

  const nameExport = createNamer('_', undefined, ['leftOver'])
  const exports = [...scorers].map(([label, variants]) => {
    const name = nameExport(toIdentifier(label))
    metrics.push({
      type: 'CODE',
      label,
      module: `./${CHECKS_FILE}#${name}`,
      onlyIfUsed: !general.has(label) || undefined,
    })
    if (variants.size === 1) return `exports.${name} = check(${[...variants.keys()].join('')})`
    const column = columns.claim('case')
    for (const [index, { cells }] of rows.entries()) cells[column] = index + 1
    const choices = [...variants].map(([code, numbers]) => new Code(`[${formatValue(numbers)}, ${code}]`))
    return `exports.${name} = checkByCase(${formatValue(column)}, ${formatValue(choices)})`
  })

  const blocked = rows.filter(({ test }) => test.blockers.length > 0)
  if (blocked.length > 0) {
    const column = columns.claim('left_over')
    for (const { cells, test } of blocked) cells[column] = [...new Set(test.blockers)].join('\n')
    metrics.push({ type: 'CODE', label: LEFT_OVER, module: `./${CHECKS_FILE}#leftOver`, onlyIfUsed: true })
    exports.push(
      `// Leaves a case unscored. Once you have written what it lacks, remove this check from it.\n` +
        `exports.leftOver = ({ columns }) => {\n  throw new Error(\`Left over from promptfoo: \${columns.${column}}\`)\n}`,
    )
  }
  const items = rows.map(({ cells }, index) => ({ ...cells, checks: lists[index]?.length ? lists[index] : undefined }))
  return { metrics, items, exports, labelCount: kinds.size }
}

// The assertions for which one of Forge's own metrics gives the same verdict on every output.
import { escapeBraces } from '@broks-forge/sdk/prompt'
import type { Vars } from '../config/template.ts'
import { isRecord } from '../runtime/assertion.ts'
import type { Assertion } from './assertions.ts'

type Rule = (assertion: Assertion) => Vars | false

const negation = ({ isNegated }: Assertion) => isNegated && { negate: true }

const toValue = (value: unknown) => escapeBraces(String(value))

const contains: Rule = (assertion) => {
  const { type, value, isNegated } = assertion
  const all = type.endsWith('-all')
  // Forge skips a blank entry of a list.
  if ((all && isNegated) || [value].flat().some((entry) => entry === null || String(entry).trim() === '')) return false
  return {
    type: 'CONTAINS',
    value: Array.isArray(value) ? value.map(toValue) : toValue(value),
    ...(all && { all }),
    ...negation(assertion),
    ...(!type.startsWith('i') && { caseSensitive: true }),
    verbatim: true,
  }
}

/** Forge compares numbers by their digits. JavaScript rounds them first, and tells 0 from -0. */
const hasInexactNumber = (value: unknown): boolean =>
  typeof value === 'number'
    ? value === 0 || !Number.isSafeInteger(value)
    : value instanceof Object && Object.values(value).some(hasInexactNumber)

const equals: Rule = (assertion) => {
  const { value, isNegated } = assertion
  if (typeof value !== 'object')
    return { type: 'EXACT_MATCH', value: toValue(value), ...negation(assertion), caseSensitive: true, verbatim: true }
  const text = JSON.stringify(value)
  return !isNegated && !text.includes('{{') && !hasInexactNumber(value) && { type: 'JSON_MATCH', value: text }
}

const LITERAL = String.raw`[^\\.[\]{}()\p{Cs}\u{10000}-\u{10ffff}]|\\[dwnrt!-/:-@[-^\x60{-~]`
const CLASS = String.raw`\[(?!\^)(?:[^\\[\]\P{ASCII}]|\\[dwnrt!-/:-@[-^{-~])+\]`
/** `.`, `\s` and negated classes match other characters in RE2, which also lacks lookaround and backreferences. */
const SAME_IN_RE2 = new RegExp(String.raw`^(?:${LITERAL}|${CLASS}|\\b|\((?:\?:|(?!\?))|\)|\{\d+(?:,\d*)?\})+$`, 'u')

export function isValidPattern(pattern: string) {
  try {
    return Boolean(new RegExp(pattern))
  } catch {
    return false
  }
}

const regex = (pattern: string, assertion: Assertion) =>
  SAME_IN_RE2.test(pattern) && isValidPattern(pattern) && { type: 'REGEX_MATCH', pattern, ...negation(assertion) }

/** These mean something else under Forge's draft, patterns or formats. */
const DIFFERING_KEYWORD = /"(format|pattern|patternProperties|multipleOf|dependencies|\$ref|\$id)":|"items":\[/

const ceiling =
  (type: string): Rule =>
  ({ threshold, isNegated }) =>
    !isNegated && { type, threshold }

/** The tools that a step names, unless it does so by a pattern or with counts. */
function listToolNames(value: unknown) {
  const names = [value].flat().map((step) => (isRecord(step) && Object.keys(step).length === 1 ? step.name : step))
  return names.length > 0 && names.every((name) => typeof name === 'string' && !/[*?]/.test(name)) && names
}

function toolCount({ name, min = 1, max, ...rest }: Vars) {
  const only = Object.keys(rest).length === 0 && typeof name === 'string' && listToolNames(name)
  if (!only || typeof min !== 'number' || min > 100) return false
  const tools = Array.from({ length: Math.ceil(min) }, () => name)
  return { type: 'TOOL_CALL_MATCH', ...(tools.length > 0 && { tools }), only, maxCalls: max }
}

const toolUsed: Rule = ({ value, isNegated }) => {
  if (isRecord(value) && ('min' in value || 'max' in value)) return !isNegated && toolCount(value)
  const names = listToolNames(value)
  return names && { type: 'TOOL_CALL_MATCH', [isNegated ? 'forbidden' : 'tools']: [...new Set(names)] }
}

const toolSequence: Rule = ({ value, isNegated }) => {
  const { steps, mode = 'in_order' } = isRecord(value) ? value : { steps: value }
  const tools = !isNegated && listToolNames(steps)
  return tools && { type: 'TOOL_CALL_MATCH', tools, ...(mode === 'exact' ? { mode: 'EXACT' } : { ordered: true }) }
}

const toolArguments: Rule = ({ value, isNegated }) => {
  const { name, args, arguments: given = args, mode, ...rest } = isRecord(value) ? value : {}
  if (isNegated || !listToolNames(name) || !isRecord(given) || Object.keys(rest).length > 0) return false
  return {
    type: 'TOOL_CALL_MATCH',
    tools: [{ name, arguments: given }],
    ...(mode === 'exact' && { argumentMatch: 'EXACT' }),
  }
}

/** An agent uses a skill by calling the tool of this name. */
const skillUsed: Rule = ({ value, isNegated }) => {
  const names = !isNegated && listToolNames(value)
  return names && { type: 'TOOL_CALL_MATCH', tools: names.map((skill) => ({ name: 'Skill', arguments: { skill } })) }
}

/** promptfoo refuses these types, which some of its own examples have. Their meaning is plain. */
export const UNDEFINED_TYPES: Record<string, Rule> = {
  'min-length': ({ value, isNegated }) => !isNegated && { type: 'LENGTH', min: value },
  'max-length': ({ value, isNegated }) => !isNegated && { type: 'LENGTH', max: value },
  empty: ({ isNegated }) => isNegated && { type: 'NON_EMPTY' },
}

/** These do not read the output, so no transform bears on them. */
export const CALL_RULES = new Map(
  Object.entries({
    latency: ceiling('LATENCY'),
    cost: ceiling('COST'),
    'trajectory:tool-used': toolUsed,
    'trajectory:tool-sequence': toolSequence,
    'trajectory:tool-args-match': toolArguments,
    'skill-used': skillUsed,
  }),
)

export const OUTPUT_RULES = new Map(
  Object.entries<Rule>({
    ...Object.fromEntries(
      ['', '-any', '-all'].flatMap((end) => ['', 'i'].map((i) => [`${i}contains${end}`, contains])),
    ),
    equals,
    regex: (assertion) => regex(String(assertion.value), assertion),
    'starts-with': (assertion) =>
      regex(`^${String(assertion.value).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}`, assertion),
    'is-json': ({ value, isNegated }) =>
      !isNegated &&
      !DIFFERING_KEYWORD.test(JSON.stringify(value ?? {})) && { type: 'JSON_VALID', schema: value ?? undefined },
    ...UNDEFINED_TYPES,
  }),
)

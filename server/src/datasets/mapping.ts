// Decides which column is the input and which is the expected value, and which hold turns, goals and checks.
import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { formatRecordLocation, headerlessHint, type FileRow } from './formats/rows.ts'
import type { FileOptions } from './attachments/file-collector.ts'

export const ROLES = ['turns', 'goal', 'checks'] as const
export type Role = (typeof ROLES)[number]

export const MAPPED_PARTS = ['input', 'expected', ...ROLES] as const
type MappedPart = (typeof MAPPED_PARTS)[number]
export type ColumnMapping = Record<MappedPart, string | null>

export interface MappingOptions extends ReadOptions, FileOptions {
  /** The names under which a role is found where no option names its column. The file need not have them. */
  roleNames?: [role: Role, name: string][]
  /** The labels in `use` of the version that the rows are from. */
  usedLabels?: string[]
}

/** What YAML and inline items mean with no option. */
export const withRolesByName = (options: MappingOptions): MappingOptions => ({
  ...options,
  files: options.files ?? true,
  roleNames: [...(options.roleNames ?? []), ...ROLES.map((role): [Role, string] => [role, role])],
})

// These patterns match normalized names.
const INPUT = /^(input|question|prompt|query|instruction|text|messages)$/

/** The names that say "expected". The first pattern that any column fits decides. */
const EXPECTED = [
  /^expected(output)?$/,
  /^expected(answer|response|result|reply|completion)$/,
  /^(ideal|reference|target|groundtruth)$/,
  /^(ideal|correct|reference)answer$/,
  /^(ideal|correct|reference|target|true|gold|golden|groundtruth)(answer|response|output|reply|completion)$/,
  /^(gold|groundtruths|expected(value|text)|(expected|ideal|reference|gold|golden)(answers|responses|outputs))$/,
]

/** Ambiguous names: the expected value in some files, and a model's logged reply in others. */
const REPLY = /^(output|response|completion)$/

/** Such as `expected_sql`, but not what is expected of tools or of retrieval. */
const OTHER_EXPECTED = /^expected(?!.*(tool|call|context|doc|source|latency|cost|token))/

/** "Expected Output", "expected-output" and "expectedOutput" are one name. */
const normalizeName = (name: string) =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]/g, '')

/** The columns that a name could mean: the one spelled exactly so, else those that differ only in case or spacing. */
export function findColumnsNamed(name: string, columns: readonly string[]) {
  return columns.includes(name) ? [name] : columns.filter((column) => normalizeName(column) === normalizeName(name))
}

/** The name of a column in a table with no header. They count from 1. */
export const numberedColumn = (number: number | string) => `column${number}`

const filterColumns = (pattern: RegExp, columns: readonly string[]) =>
  columns.filter((column) => pattern.test(normalizeName(column)))

function findExpectedColumns(columns: readonly string[]) {
  const said = EXPECTED.map((pattern) => filterColumns(pattern, columns)).find((found) => found.length > 0)
  // promptfoo numbers its columns, and an item must meet them all.
  const numbered = columns.filter((column) => /^__expected\d+$/.test(column))
  if (said || numbered.length > 0) return [...(said ?? []), ...numbered]
  const replies = filterColumns(REPLY, columns)
  const answer = filterColumns(/^answer$/, columns)
  if (answer.length > 0) return [...answer, ...replies]
  // Beside `answer`, these would be the choices.
  const answers = filterColumns(/^answers$/, columns)
  if (answers.length > 0) return answers
  return replies.length > 0 ? [...replies, ...filterColumns(OTHER_EXPECTED, columns)] : []
}

export function findColumnCandidates(part: MappedPart, columns: readonly string[], options: MappingOptions) {
  const isNumbered = options.header === false
  const named = (name: string | null | undefined) =>
    name ? findColumnsNamed(isNumbered && /^\d+$/.test(name) ? numberedColumn(name) : name, columns) : []
  if (options[part] !== undefined) return named(options[part])
  const taken = MAPPED_PARTS.flatMap((other) => named(options[other]))
  const unnamed = columns.filter((column) => !taken.includes(column))
  const findRole = (column: string) =>
    options.roleNames?.find(
      ([role, name]) => options[role] === undefined && normalizeName(name) === normalizeName(column),
    )?.[0]
  if (part !== 'input' && part !== 'expected') return unnamed.filter((column) => findRole(column) === part)
  const free = unnamed.filter((column) => !findRole(column))
  if (part === 'expected') return findExpectedColumns(free)
  return isNumbered && free.length === 1 ? free : filterColumns(INPUT, free)
}

function chooseColumn(part: MappedPart, columns: readonly string[], options: MappingOptions) {
  const candidates = findColumnCandidates(part, columns, options)
  if (candidates.length <= 1) return candidates[0] ?? null
  throw badInput(
    `The ${part} column could be any of ${formatQuotedList(candidates)}. Say which (\`${part}\`). The columns are ${formatQuotedList(columns)}.`,
    part,
  )
}

const missingColumnError = (part: MappedPart, name: string, columns: readonly string[], advice = '') =>
  badInput(
    `The ${part} column (\`${part}\`) is given as "${name}", but the columns are ${formatQuotedList(columns)}.${advice}`,
    part,
  )

/** The likeliest first. */
const LIKELY_NAMES = {
  input: [/question|query|prompt|input|message|utterance|request/],
  expected: [
    /expected|ideal|gold|best|groundtruth/,
    /correct|(?<!p)reference|target|solution/,
    /answer|label/,
    /reply|response|output|completion/,
  ],
}

/** Wrong answers, and what a model once replied. */
const NOT_EXPECTED =
  /\b(in ?correct|wrong|false|bad|rejected|distractors?|actual|current|bot|agent|model|llm|generated|predicted|logged)\b/i

const asWords = (name: string) => name.replace(/_|(?<=[a-z])(?=[A-Z])|(?<=chat)(?=bot)/g, ' ')

/** The columns whose names suggest that they hold this part, the likeliest first. */
export function likelyColumns(part: keyof typeof LIKELY_NAMES, columns: readonly string[]) {
  const possible = columns.filter(
    (column) => part === 'input' || normalizeName(column).startsWith('expected') || !NOT_EXPECTED.test(asWords(column)),
  )
  return [...new Set(LIKELY_NAMES[part].flatMap((pattern) => filterColumns(pattern, possible)))]
}

/** Such as "Customer question". It is only offered: a wrong guess would grade against the wrong column. */
function suggestMapping(columns: readonly string[], mapping: ColumnMapping, options: ReadOptions) {
  const likely = (part: keyof typeof LIKELY_NAMES, taken?: string | null) =>
    likelyColumns(part, columns).find((column) => column !== taken)
  const input = likely('input', mapping.expected)
  if (!input) return ''
  const expected = mapping.expected === null && options.expected === undefined && likely('expected', input)
  const suggest = (part: MappedPart, name: string) =>
    `${formatQuotedList([name])} (\`${part}: ${formatQuotedList([name])}\`)`
  return ` Perhaps the input is ${suggest('input', input)}${expected ? ` and the expected value ${suggest('expected', expected)}` : ''}.`
}

/** Refuses an option that names a column which is not there. */
export function requireNamedColumns(
  columns: readonly string[],
  mapping: ColumnMapping,
  options: ReadOptions,
  parts: readonly MappedPart[] = MAPPED_PARTS,
) {
  for (const part of parts) {
    const name = options[part]
    if (name && mapping[part] === null) throw missingColumnError(part, name, columns)
  }
}

/** For a file that has such a column but no option for it. */
function suggestRole(columns: readonly string[], options: ReadOptions) {
  const role = (['turns', 'goal'] as const).find((name) => options[name] === undefined && columns.includes(name))
  return role ? ` If the items are conversations, choose the ${role} column (\`${role}: ${role}\`).` : ''
}

const PART_NAMES = { input: 'input', expected: 'expected value', turns: 'turns', goal: 'goal', checks: 'checks' }

/** `columns` are those seen so far. A named column may still turn up in a later row, if this one has something to send. */
export function mapColumns(columns: readonly string[], options: MappingOptions, row: FileRow): ColumnMapping {
  const mapping = Object.fromEntries(
    MAPPED_PARTS.map((part) => [part, chooseColumn(part, columns, options)]),
  ) as ColumnMapping
  if ((mapping.input ?? mapping.turns ?? mapping.goal) === null && options.input !== null) {
    requireNamedColumns(columns, mapping, options, ['turns', 'goal'])
    const caution = row.assumedHeader ? ` ${headerlessHint(row.assumedHeader)}` : ''
    if (options.input) throw missingColumnError('input', options.input, columns, caution)
    throw badInput(
      `No column looks like the input in the item at ${formatRecordLocation(row)}; the columns are ${formatQuotedList(columns)}.` +
        `${caution} ${caution ? 'Otherwise name' : 'Name'} the input column${options.header === false ? ' by its number (`input: 1`)' : ' (`input`)'}, ` +
        'or choose none (`input: null`) if the columns only feed a prompt or a body.' +
        suggestMapping(columns, mapping, options) +
        suggestRole(columns, options),
      'input',
    )
  }
  for (const part of MAPPED_PARTS) {
    const first = MAPPED_PARTS.find((other) => mapping[other] === mapping[part]) ?? part
    if (mapping[part] !== null && first !== part)
      throw badInput(`"${mapping[part]}" cannot be both the ${PART_NAMES[first]} and the ${PART_NAMES[part]}.`, part)
  }
  return mapping
}

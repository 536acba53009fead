import * as z from 'zod'
import { toDotPath } from 'zod/v4/core'
import { ForgeError, type FieldProblem } from '../errors.ts'
import { formatCount, formatQuotedList } from '../format.ts'
import { findNearest, slugify, toStorableText } from '../text.ts'

export const text = (maxLength: number) => z.string().max(maxLength).overwrite(toStorableText)

export const isOnlySpaces = (value: string) => /^[\s\u200b]+$/.test(value)

export const name = text(100)
  .trim()
  .refine((value) => slugify(value) !== '', 'needs at least one letter or digit')

export const prose = text(10_000)

/** Kept word for word. An empty one stands for none. */
export const reasonText = (maxLength: number) =>
  text(maxLength).refine((value) => !isOnlySpaces(value), 'must hold more than spaces')

export const email = text(254)
  .trim()
  .toLowerCase()
  .regex(z.regexes.html5Email, 'must be an e-mail address, such as name@example.com')

/** Of a value that an agent's `extract` takes from its reply. */
export const valueName = z.string().regex(/^[A-Za-z]\w{0,49}$/, 'must be a letter, and then letters, digits or _')

export const share = z.number().min(0).max(1)

export const httpUrl = text(2000)
  .trim()
  .refine((value) => /^https?:\/\//i.test(value) && URL.canParse(value), {
    error: 'must be a full URL, such as http://127.0.0.1:8000/chat',
    abort: true,
  })
  .refine(
    (value) => new URL(value).username === '' && new URL(value).password === '',
    'must not hold a user name or password; send an Authorization header, which is stored as a secret',
  )

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a set of keys and values',
  record: 'a set of keys and values',
}

/** Describes a problem without repeating the value, which may be a secret. */
function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  const unit = issue.origin === 'string' ? ' characters' : issue.origin === 'array' ? ' entries' : ''
  const verb = unit ? 'must have' : 'must be'
  switch (issue.code) {
    case 'invalid_type':
      return issue.input == null ? 'is required' : `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`
    case 'too_big':
      return `${verb} at most ${formatCount(Number(issue.maximum))}${unit}`
    case 'too_small':
      if (unit && issue.minimum === 1) return 'must not be empty'
      return `${verb} ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}${unit}`
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`
    case 'invalid_key':
      return issue.issues[0]?.message
    case 'invalid_union':
      return Array.isArray(issue.options) ? `must be one of ${issue.options.join(', ')}` : undefined
    case 'unrecognized_keys': {
      const valid = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : []
      const hints = issue.keys.map((key) => `unknown key "${key}" (did you mean "${findNearest(key, valid)}"?)`)
      return `has the ${hints.join(' and the ')}. It takes ${formatQuotedList(valid)}`
    }
    default:
      return undefined
  }
}

export const safeValidate = <T>(schema: z.ZodType<T>, input: unknown) =>
  schema.safeParse(input, { error: describeIssue })

export function validationError(fields: FieldProblem[]) {
  const sentences = fields.slice(0, 10).map(({ path, message }) => `${path || 'The input'} ${message}.`)
  return new ForgeError('BAD_INPUT', sentences.join('\n'), { fields })
}

export function validate<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = safeValidate(schema, input)
  if (result.success) return result.data
  throw validationError(result.error.issues.map(({ path, message }) => ({ path: toDotPath(path), message })))
}

/** GraphQL sends null or nothing for an absent optional field, and the schemas know only one kind of absence. */
export function withoutNulls(input: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value != null))
}

export const NOT_STORABLE = 'must not hold a NUL or a lone surrogate'

export const fitsJsonb = (value: unknown) => !/(?<!\\)(\\\\)*\\u(0000|d[89a-f])/.test(JSON.stringify(value))

/** A JSON object of settings, small and plain enough for a jsonb column. */
export const storableJson = z
  .record(z.string(), z.unknown())
  .refine((value) => JSON.stringify(value).length <= 100_000, 'must be under 100 KB')
  .refine(fitsJsonb, NOT_STORABLE)

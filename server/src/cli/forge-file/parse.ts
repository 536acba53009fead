// From the text of a `forge.yaml` to its settings.
import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import { dig, isJsonObject, stringifyJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { forgeFileSchema } from '@broks-forge/sdk/schema/forge-file'
import { safeValidate } from '@broks-forge/sdk/schema/validation'
import { LosslessNumber, isNumber } from 'lossless-json'
import { isScalar, LineCounter, parse, parseDocument, visit, type Document, type ErrorCode, type Node } from 'yaml'
import { toDotPath, type $ZodIssue } from 'zod/v4/core'

/** `$${NAME}` is the escape for a literal `${NAME}`. */
const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)(:?[-?=+][^{}]*)?\}/g

const NEEDS_QUOTES = 'A value needs quotes if it holds {{ }}, ${ } or ": ", or starts with punctuation.'

const NO_BREAK_SPACE = 'This line has a no-break space, as text from a web page often does. Type a plain space.'
const CODE_FENCE = 'This is a Markdown code fence. Remove it, and the one at the end.'

// The library's own messages quote the text, which may be a secret.
const SYNTAX_ERRORS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'A backslash inside double quotes starts an escape. Use single quotes.',
  BAD_INDENT: 'The indentation is wrong, or a bracket above is not closed.',
  DUPLICATE_KEY: 'This key appears twice.',
  MISSING_CHAR: 'A colon, comma, space or closing quote is missing.',
  MULTIPLE_DOCS: 'A second YAML document starts here. Keep one to a file.',
  TAB_AS_INDENT: 'YAML is indented with spaces, not tabs.',
}

function readDocument(source: string, lineCounter: LineCounter, fail: (offset: number, message: string) => Error) {
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true })
  // An unknown tag is only a warning, and it would take the first word off a value that starts with "!".
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED')
  if (error) {
    const line = source.split('\n')[lineCounter.linePos(error.pos[0]).line - 1] ?? ''
    const cause = line.includes('\u00a0')
      ? NO_BREAK_SPACE
      : line.startsWith('```')
        ? CODE_FENCE
        : SYNTAX_ERRORS[error.code]
    const hint = !cause || /\{\{|\$\{/.test(line) ? ` ${NEEDS_QUOTES}` : ''
    throw fail(error.pos[0], (cause ?? 'This is not valid YAML.') + hint)
  }
  visit(document, {
    Pair(_key, { key, value }) {
      const offset = (key as Node).range?.[0] ?? 0
      // An unquoted {{input}} is valid YAML: a map whose key is a map. So is {key:secret}, a key with no value.
      if (!isScalar(key)) throw fail(offset, NEEDS_QUOTES)
      if (/^\u00a0|:\u00a0/.test(String(key.source))) throw fail(offset, NO_BREAK_SPACE)
      if (value === null && String(key.value).includes(':')) throw fail(offset, 'A colon needs a space after it.')
    },
    Alias(_key, alias, ancestors) {
      const target = alias.resolve(document)
      const offset = alias.range?.[0] ?? 0
      if (!target) throw fail(offset, `No anchor above has the name of this alias. ${NEEDS_QUOTES}`)
      if (ancestors.includes(target)) throw fail(offset, 'This alias is inside the value that it names.')
    },
  })
  try {
    document.toJS()
  } catch (cause) {
    // A merge of something that is not a map, or aliases that multiply without end.
    throw fail(0, `${errorMessage(cause)}.`)
  }
  return document
}

function substituteVariables(
  document: Document,
  env: NodeJS.ProcessEnv,
  fail: (offset: number, message: string) => Error,
) {
  const template = document.getIn(['prompt', 'template'], true)
  const substituted = new Set<unknown>()
  visit(document, {
    Scalar(key, node) {
      if (key === 'key' || node === template || typeof node.value !== 'string') return
      node.value = node.value.replace(VARIABLE, (whole, escape: string, name: string, fallback?: string) => {
        if (escape) return whole.slice(1)
        if (fallback) throw fail(node.range?.[0] ?? 0, `\${${name}} takes no default. Set it in the environment.`)
        substituted.add(node)
        const value = env[name]
        if (value) return value
        throw fail(
          node.range?.[0] ?? 0,
          `The environment variable ${name} is ${value === undefined ? 'not set' : 'empty'}.`,
        )
      })
    },
  })
  return substituted
}

/** Replaces a union's issue with the issues of its branches. */
const flattenUnionIssue = (issue: $ZodIssue): $ZodIssue[] =>
  issue.code === 'invalid_union'
    ? issue.errors.flat().map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }))
    : [issue]

/** YAML reads `1.10` as a number and `${N}` as text. Where the other is wanted, what was written decides. */
function coerceScalars(document: Document, issues: $ZodIssue[], substituted: Set<unknown>) {
  for (const issue of issues.flatMap(flattenUnionIssue)) {
    const node = document.getIn(issue.path, true)
    if (issue.code !== 'invalid_type' || !isScalar(node) || node.value === null) continue
    if (issue.expected === 'string') node.value = node.source
    else if (substituted.has(node) && /^(-?[\d.]+(e[+-]?\d+)?|true|false)$/.test(String(node.value)))
      node.value = parse(String(node.value))
  }
}

/** The file with its numbers as they were written. An alias may take them from anywhere in it. */
function toLosslessJson(document: Document) {
  const copy = document.clone()
  visit(copy, {
    Scalar(key, node) {
      const { value, source = '' } = node
      if (key === 'key' || typeof value !== 'number') return
      if (isNumber(source)) node.value = new LosslessNumber(source)
      else if (/^0\d+$/.test(source) || !Number.isFinite(value)) node.value = source
    },
  })
  return copy.toJS() as Json
}

function bodyText(document: Document) {
  const body = dig(toLosslessJson(document), 'agent', 'body')
  if (body == null) return undefined
  return typeof body === 'string' && /^\s*(\[|\{\s*["}])/.test(body) ? body : stringifyJson(body)
}

/** The file's values. Parameters and tools' arguments are JSON text, so that their numbers keep their digits. */
function toFileValues(document: Document) {
  const [file, written] = [document.toJS() as Json, toLosslessJson(document)]
  const entriesAt = (...path: (string | number)[]) => [dig(file, ...path)].flat().map((_, index) => [...path, index])
  function asText(holder: (string | number)[], key: string, isList = false) {
    const value = dig(written, ...holder, key) ?? null
    if (isList || isJsonObject(value)) (dig(file, ...holder) as JsonObject)[key] = stringifyJson(value)
  }
  asText(['agent'], 'parameters')
  for (const metric of entriesAt('metrics')) {
    asText(metric, 'parameters')
    if (dig(file, ...metric, 'type') === 'JSON_MATCH')
      asText(metric, 'value', Array.isArray(dig(file, ...metric, 'value')))
    for (const tool of entriesAt(...metric, 'tools')) asText(tool, 'arguments')
  }
  return file
}

export function parseForgeFile(source: string, fileName: string, env: NodeJS.ProcessEnv) {
  const lineCounter = new LineCounter()
  const at = (offset: number) => `${fileName}:${Math.max(1, lineCounter.linePos(offset).line)}`
  const fail = (offset: number, message: string) => badInput(`${at(offset)}: ${message}`)
  const document = readDocument(source, lineCounter, fail)
  if (document.contents === null) throw badInput(`${fileName} is empty. \`forge init\` writes one to start from.`)
  const substituted = substituteVariables(document, env, fail)

  let result = safeValidate(forgeFileSchema, toFileValues(document))
  if (!result.success) {
    coerceScalars(document, result.error.issues, substituted)
    result = safeValidate(forgeFileSchema, toFileValues(document))
  }
  if (result.success) return { ...result.data, agent: { ...result.data.agent, body: bodyText(document) } }

  function findOffset(path: PropertyKey[]): number {
    const node = document.getIn(path, true) as Node | undefined
    return node?.range?.[0] ?? (path.length > 0 ? findOffset(path.slice(0, -1)) : 0)
  }
  // A misspelt key is also a missing one, so only the misspelling is reported.
  const unknown = result.error.issues.filter(({ code }) => code === 'unrecognized_keys')
  const problems = (unknown.length > 0 ? unknown : result.error.issues).slice(0, 10).map((issue) => {
    const where = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path
    const place = at(findOffset(where))
    // A key that is not a header's name may be its value.
    if (issue.code === 'invalid_key')
      return `${place}: ${toDotPath(issue.path.slice(0, -1))} has a key that ${issue.message}.`
    const node = document.getIn(issue.path, true)
    const isBlank = issue.code === 'invalid_type' && isScalar(node) && node.value === null
    return `${place}: ${toDotPath(issue.path) || 'The file'} ${isBlank ? 'has no value' : issue.message}.`
  })
  throw badInput(problems.join('\n'))
}

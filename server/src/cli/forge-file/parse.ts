// From the text of a `forge.yaml` to its settings.
import { badInput } from '@broks-forge/sdk/errors'
import { dig, isJsonObject, stringifyJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { forgeFileSchema, type FileAgent } from '@broks-forge/sdk/schema/forge-file'
import { safeValidate } from '@broks-forge/sdk/schema/validation'
import { LosslessNumber, isNumber } from 'lossless-json'
import { isMap, isScalar, isSeq, parse, visit, type Document, type Node } from 'yaml'
import { toDotPath, type $ZodIssue } from 'zod/v4/core'
import { parseYaml } from '../../platform/yaml.ts'
import { takeInlineItems } from './inline-items.ts'

/** `$${NAME}` is the escape for a literal `${NAME}`. */
const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)(:?[-?=+][^{}]*)?\}/g

/** `parseYaml` has bounded what they come to. */
const ANY_ALIASES = { maxAliasCount: -1 }

function substituteVariables(
  document: Document,
  env: NodeJS.ProcessEnv,
  fail: (offset: number, message: string) => Error,
) {
  const listed = document.getIn(['matrix', 'prompts'])
  const wording = [document.get('prompt'), ...(isSeq(listed) ? listed.items : [])]
    .filter((prompt) => isMap(prompt))
    .flatMap((prompt): unknown[] => [prompt.get('template', true), prompt.get('messages', true)])
  const substituted = new Set<unknown>()
  visit(document, {
    Seq: (_key, node) => (wording.includes(node) ? visit.SKIP : undefined),
    Scalar(key, node) {
      if (key === 'key' || wording.includes(node) || typeof node.value !== 'string') return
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
  return copy.toJS(ANY_ALIASES) as Json
}

function bodyText(written: Json, ...agent: (string | number)[]) {
  const body = dig(written, ...agent, 'body')
  if (body == null) return undefined
  return typeof body === 'string' && /^\s*(\[|\{\s*["}])/.test(body) ? body : stringifyJson(body)
}

/** The file's values. Parameters and tools' arguments are JSON text, so that their numbers keep their digits. */
function toFileValues(document: Document) {
  const [file, written] = [document.toJS(ANY_ALIASES) as Json, toLosslessJson(document)]
  const entriesAt = (...path: (string | number)[]) => [dig(file, ...path)].flat().map((_, index) => [...path, index])
  function asText(holder: (string | number)[], key: string, isList = false) {
    const value = dig(written, ...holder, key) ?? null
    if (isList || isJsonObject(value)) (dig(file, ...holder) as JsonObject)[key] = stringifyJson(value)
  }
  for (const agent of [['agent'], ...entriesAt('matrix', 'agents')]) asText(agent, 'parameters')
  for (const metric of entriesAt('metrics')) {
    asText(metric, 'parameters')
    if (dig(file, ...metric, 'type') === 'JSON_MATCH')
      asText(metric, 'value', Array.isArray(dig(file, ...metric, 'value')))
    for (const tool of entriesAt(...metric, 'tools')) asText(tool, 'arguments')
  }
  return file
}

/** Without a file and an environment, the text holds the SDK's options, which have no lines and no variables. */
export function parseForgeFile(source: string, fileName?: string, env?: NodeJS.ProcessEnv) {
  const atLine = (line: number) => (fileName ? `${fileName}:${line}: ` : '')
  const yaml = parseYaml(source, (line, message) => badInput(atLine(line) + message))
  const { document } = yaml
  const at = (offset: number) => atLine(yaml.findLine(offset))
  const fail = (offset: number, message: string) => badInput(at(offset) + message)
  if (document.contents === null) throw badInput(`${fileName} is empty. \`forge init\` writes one to start from.`)
  // First, so that no value from the environment can reach them.
  const items = takeInlineItems(yaml)
  const unsubstituted = env ? (document.toJS(ANY_ALIASES) as Json) : null
  const substituted = env ? substituteVariables(document, env, fail) : new Set()

  let result = safeValidate(forgeFileSchema, toFileValues(document))
  if (!result.success) {
    coerceScalars(document, result.error.issues, substituted)
    result = safeValidate(forgeFileSchema, toFileValues(document))
  }
  if (result.success) {
    const { agent, matrix, dataset } = result.data
    const written = toLosslessJson(document)
    const addWritten = <Agent extends FileAgent>(each: Agent, ...path: (string | number)[]) => ({
      ...each,
      body: bodyText(written, ...path),
      writtenCommand: each.command?.map((word, index) => {
        const before = dig(unsubstituted, ...path, 'command', index)
        return typeof before === 'string' ? before : word
      }),
    })
    const agents = matrix?.agents?.map((each, index) => addWritten(each, 'matrix', 'agents', index))
    return {
      ...result.data,
      agent: agent && addWritten(agent, 'agent'),
      matrix: matrix && { ...matrix, agents },
      dataset: { ...dataset, items },
    }
  }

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
      return `${place}${toDotPath(issue.path.slice(0, -1))} has a key that ${issue.message}.`
    const node = document.getIn(issue.path, true)
    const isBlank = issue.code === 'invalid_type' && isScalar(node) && node.value === null
    return `${place}${toDotPath(issue.path) || (fileName ? 'The file' : 'The argument')} ${isBlank ? 'has no value' : issue.message}.`
  })
  throw badInput(problems.join('\n'))
}

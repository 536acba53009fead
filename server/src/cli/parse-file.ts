// From the text of a `forge.yaml` to its settings.
import { LosslessNumber, isNumber } from 'lossless-json'
import { isScalar, LineCounter, parse, parseDocument, visit, type Document, type Node } from 'yaml'
import { toDotPath, type $ZodIssue } from 'zod/v4/core'
import { badInput } from '../platform/errors.ts'
import { stringifyJson, type Json } from '../platform/json.ts'
import { check } from '../platform/validation.ts'
import { fileSchema } from './file-schema.ts'

/** `$${NAME}` is the escape for a literal `${NAME}`. */
const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)\}/g

const SYNTAX_HINT = ' A value with {{ }} or ${ } in it needs quotes.'

function readDocument(source: string, lineCounter: LineCounter, fail: (offset: number, message: string) => Error) {
  // The library's pretty errors quote the line, which may hold a secret.
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true })
  const [error] = document.errors
  if (error) {
    const line = source.split('\n')[lineCounter.linePos(error.pos[0]).line - 1] ?? ''
    throw fail(error.pos[0], `${error.message}.${/\{\{|\$\{/.test(line) ? SYNTAX_HINT : ''}`)
  }
  visit(document, {
    Pair(_key, { key }) {
      // An unquoted {{input}} is valid YAML: a map whose key is a map.
      if (!isScalar(key)) throw fail((key as Node).range?.[0] ?? 0, SYNTAX_HINT.trim())
    },
  })
  return document
}

function substitute(document: Document, env: NodeJS.ProcessEnv, fail: (offset: number, message: string) => Error) {
  const template = document.getIn(['prompt', 'template'], true)
  const substituted = new Set<unknown>()
  visit(document, {
    Scalar(key, node) {
      if (key === 'key' || node === template || typeof node.value !== 'string') return
      node.value = node.value.replace(VARIABLE, (whole, escape: string, name: string) => {
        if (escape) return whole.slice(1)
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

/** YAML reads `1.10` as a number and `${N}` as text. Where the other is wanted, what was written decides. */
function retype(document: Document, issues: $ZodIssue[], substituted: Set<unknown>) {
  for (const issue of issues) {
    const node = document.getIn(issue.path, true)
    if (issue.code !== 'invalid_type' || !isScalar(node) || node.value === null) continue
    if (issue.expected === 'string') node.value = node.source
    else if (substituted.has(node) && /^([\d.]+|true|false)$/.test(String(node.value)))
      node.value = parse(String(node.value))
  }
}

/** The body as JSON text, with its numbers as they were written. */
function bodyText(document: Document) {
  const body = document.getIn(['agent', 'body'], true) as Node | undefined
  if (body === undefined) return undefined
  if (isScalar(body) && /^\s*(\[|\{\s*")/.test(String(body.value))) return String(body.value)
  const exact = new Map<string, LosslessNumber>()
  visit(body, {
    Scalar(key, node) {
      if (key === 'key' || typeof node.value !== 'number' || !isNumber(node.source ?? '')) return
      node.value = `\0${node.source}`
      exact.set(node.value as string, new LosslessNumber(node.source as string))
    },
  })
  return stringifyJson(body.toJS(document, { reviver: (_key, value) => exact.get(value as string) ?? value }) as Json)
}

export function parseForgeFile(source: string, fileName: string, env: NodeJS.ProcessEnv) {
  const lineCounter = new LineCounter()
  const at = (offset: number) => `${fileName}:${Math.max(1, lineCounter.linePos(offset).line)}`
  const fail = (offset: number, message: string) => badInput(`${at(offset)}: ${message}`)
  const document = readDocument(source, lineCounter, fail)
  if (document.contents === null) throw badInput(`${fileName} is empty. \`forge init\` writes one to start from.`)
  const substituted = substitute(document, env, fail)

  let result = check(fileSchema, document.toJS())
  if (!result.success) {
    retype(document, result.error.issues, substituted)
    result = check(fileSchema, document.toJS())
  }
  if (result.success) return { ...result.data, agent: { ...result.data.agent, body: bodyText(document) } }

  function offsetOf(path: PropertyKey[]): number {
    const node = document.getIn(path, true) as Node | undefined
    return node?.range?.[0] ?? (path.length > 0 ? offsetOf(path.slice(0, -1)) : 0)
  }
  // A misspelt key is also a missing one, and the misspelling is the news.
  const unknown = result.error.issues.filter(({ code }) => code === 'unrecognized_keys')
  const problems = (unknown.length > 0 ? unknown : result.error.issues).slice(0, 10).map((issue) => {
    const where = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path
    return `${at(offsetOf(where))}: ${toDotPath(issue.path) || 'The file'} ${issue.message}.`
  })
  throw badInput(problems.join('\n'))
}

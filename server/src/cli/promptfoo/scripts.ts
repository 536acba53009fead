// Writes a config's code into JavaScript files. It is compiled to check its syntax, and never run.
import path from 'node:path'
import { compileFunction } from 'node:vm'
import { errorMessage } from '@broks-forge/sdk/errors'
import { isFileUrl, JAVASCRIPT_FILE, parseReference, type Source } from './config/source.ts'
import { mapStrings } from './escapes.ts'
import { LeftOver, quote } from './report.ts'
import { isRecord } from './runtime/assertion.ts'
import { describeUnknown } from './runtime/unknown.ts'

// They are CommonJS because promptfoo runs inline code outside strict mode.
export const CHECKS_FILE = 'checks.cjs'
export const AGENTS_FILE = 'agents.cjs'

/** Source text among the values of `formatValue`. */
export class Code {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

/** Blank lines stay blank. A template literal's lines would change their meaning. */
export const indent = (text: string) => (/`|\\\n/.test(text) ? `  ${text}` : text.replace(/^(?=.)/gm, '  '))

/** A value as JavaScript, on one line if that is short. */
export function formatValue(value: unknown): string {
  if (value instanceof Code) return value.text
  if (typeof value === 'number') return String(value)
  if (!isRecord(value) && !Array.isArray(value)) return JSON.stringify(value)
  const formatKey = (key: string) =>
    key === '__proto__' ? `["${key}"]` : /^[A-Za-z_]\w*$/.test(key) ? key : JSON.stringify(key)
  const members = Array.isArray(value)
    ? value.map(formatValue)
    : Object.entries(value).flatMap(([key, entry]) =>
        entry === undefined ? [] : `${formatKey(key)}: ${formatValue(entry)}`,
      )
  const [open, close, gap] = Array.isArray(value) ? ['[', ']', ''] : ['{', '}', members.length > 0 ? ' ' : '']
  const line = members.join(', ')
  if (!line.includes('\n') && (line.length < 90 || /^[\d, ]+$/.test(line))) return open + gap + line + gap + close
  return `${open}\n${members.map((member) => `${indent(member)},\n`).join('')}${close}`
}

/** Settings as `forge.yaml` takes them, with each `${NAME}` read when the code is loaded. */
export const withEnvReads = (settings: object) =>
  mapStrings(settings, (text) => {
    const parts = text.split(/(?<!\$)\$\{([A-Za-z_]\w*)\}/).flatMap((part, index) => {
      if (index % 2) return `requireEnv(${formatValue(part)})`
      return part || !text ? formatValue(part.replaceAll('$${', '${')) : []
    })
    return new Code(parts.join(' + '))
  })

function findSyntaxError(body: string, parameters = ['output', 'context', 'process']) {
  try {
    compileFunction(body, parameters)
    return undefined
  } catch (error) {
    return errorMessage(error)
  }
}

/** One line is an expression, which may follow declarations. */
function toAssertionBody(code: string) {
  if (code.includes('\n')) return code
  const line = code.trim().replace(/(?<!;);+$/, '')
  if (!/^(const|let|var)\s/.test(line)) return `return ${line}`
  const end = [...line.matchAll(/;/g)].findLast(({ index }) => !findSyntaxError(line.slice(0, index)))?.index
  return end === undefined ? line : `${line.slice(0, end + 1)} return ${line.slice(end + 1).trim()}`
}

const UNKNOWN_CONTEXT = /\bcontext\s*(?:\??\.|\[['"]|\.get\(['"])(trace|provider|uuid)\b/

/** Only a provider that is code gives these. */
const OWN_RESPONSE =
  /\b(logProbs|providerResponse(?!\W{1,12}(?:get\W{1,4})?(?:output|tokenUsage|cost|latencyMs|finishReason)\b))\b|\bcontext\s*(?:\??\.|\[['"]|\.get\(['"])(metadata)\b/

const NAMES_REQUIRE = /^(?![^]*\b(const|let|class)\s+require\b)[^]*(?<![.\w])require\b/

function toFunction(body: string) {
  const fault = findSyntaxError(body)
  if (fault) throw new LeftOver(`The transform is not valid JavaScript: ${fault}.`)
  // promptfoo gives inline code its own `process`, and no `require`.
  const last = NAMES_REQUIRE.test(body) ? ', process, require' : /\bprocess\b/.test(body) ? ', process' : ''
  return new Code(`(output, context${last}) => {\n${indent(body.trimEnd())}\n}`)
}

/** Names the user's files from the folder that the suite is written to. They stay where they are. */
export class Scripts {
  readonly #source: Source
  readonly #folder: string
  /** Whether every agent gives its whole response. */
  hasResponse = false

  constructor(source: Source, folder: string) {
    this.#source = source
    this.#folder = folder
  }

  /** Tells early of what no run would have. The library guards the rest as the code runs. */
  #refuseUnknownContext(code: string) {
    const [, plain, member] = UNKNOWN_CONTEXT.exec(code) ?? (this.hasResponse ? null : OWN_RESPONSE.exec(code)) ?? []
    if (plain ?? member) throw new LeftOver(describeUnknown(`context.${plain ?? member}`))
  }

  formatPath(file: string) {
    const relative = path.relative(this.#folder, this.#source.resolve(file)).replaceAll(path.sep, '/')
    return JSON.stringify(relative.startsWith('../') || path.isAbsolute(relative) ? relative : `./${relative}`)
  }

  #formatFile(file: string) {
    this.#source.readBytes(file)
    return this.formatPath(file)
  }

  formatImport(file: string) {
    return `() => import(${this.#formatFile(file)})`
  }

  formatResolve(file: string) {
    return `require.resolve(${this.#formatFile(file)})`
  }

  /** `fallback` is the name of a Python function where the reference gives none. */
  fromFile(reference: string, fallback: string) {
    const { file, name } = parseReference(reference)
    const isJavaScript = JAVASCRIPT_FILE.test(file)
    if (!isJavaScript && !file.endsWith('.py')) throw new LeftOver(`${file} is neither JavaScript nor Python.`)
    this.#refuseUnknownContext(this.#source.readText(file))
    if (isJavaScript) return new Code(`javascript(${this.formatImport(file)}${name ? `, ${formatValue(name)}` : ''})`)
    return new Code(`pythonFile(${this.formatResolve(file)}, ${formatValue(name ?? fallback)})`)
  }

  /** `fault` says why it can only fail. */
  fromJavaScript(source: string) {
    const body = toAssertionBody(source.trimEnd())
    if (findSyntaxError(body)) return { code: new Code(`invalid(${formatValue(source)})`), fault: 'does not compile' }
    this.#refuseUnknownContext(body)
    return { code: toFunction(body), fault: /\breturn\b/.test(body) ? undefined : 'returns nothing' }
  }

  fromPython(code: string) {
    this.#refuseUnknownContext(code)
    const isPlain = code.includes('\n') && !/[`\\\r]|\$\{/.test(code)
    return new Code(`python(${isPlain ? `\`${code}\`` : JSON.stringify(code)})`)
  }

  /** An HTTP provider's setting that is code: a file, a function, an expression, or statements that return. */
  fromHook(given: string, parameters: string[]) {
    const code = given.trim()
    if (isFileUrl(code)) return this.fromFile(code, '')
    const list = parameters.join(', ')
    const isFunction = /^(\(.*?\)\s*=>|function\s*\(.*?\))/.test(code)
    const bodies = [`return (${code}\n)${isFunction ? `(${list})` : ''}`, ...(/\breturn\b/.test(code) ? [code] : [])]
    const body = bodies.find((each) => !findSyntaxError(each, parameters))
    if (!body) throw new LeftOver(`${quote(code)} is not valid JavaScript.`)
    return new Code(`(${list}) => {\n${indent(body)}\n}`)
  }

  fromTransform(code: string) {
    this.#refuseUnknownContext(code)
    return isFileUrl(code)
      ? this.fromFile(code, 'get_transform')
      : toFunction(code.includes('\n') ? code : `return ${code}`)
  }
}

// Built as `promptfoo-formats.cjs`: the assertions that need a library, apart so that most suites go without.
import { Ajv, type Schema, type ValidateFunction } from 'ajv'
import addFormats from 'ajv-formats'
import * as rouge from 'js-rouge'
import { SaxesParser } from 'saxes'
import { parse } from 'yaml'
import { decide, defineMeasure, isRecord, parseOrUndefined, type Grade } from './assertion.ts'
import { listToolCalls } from './call-assertions.ts'
import { countShared } from './overlap-assertions.ts'

const validators = new Map<string, ValidateFunction>()

/** Draft 7, with `format` checked. It throws for an unknown keyword. */
export function compileSchema(schema: unknown) {
  const key = JSON.stringify(schema)
  if (!validators.has(key)) {
    const ajv = new Ajv({ logger: false, keywords: ['property_ordering', 'propertyOrdering'] })
    validators.set(key, addFormats.default(ajv).compile(schema as Schema))
  }
  return validators.get(key) as ValidateFunction
}

const decideJson = (found: unknown[], schema: unknown, isNegated: boolean, verb: string) =>
  decide(
    found.some((value) => value !== undefined && (!schema || compileSchema(schema)(value))),
    isNegated,
    `${verb} JSON${schema ? ' that fits the schema' : ''}`,
  )

/** Where the brace at `start` is closed, and how many are still open if the text ends first. */
function findClosingBrace(text: string, start: number, tokens: RegExp) {
  let depth = 0
  for (const { 0: token, index } of text.slice(start, start + 100_000).matchAll(tokens)) {
    depth += Number(token === '{') - Number(token === '}')
    if (depth === 0) return { end: start + index + 1, depth }
  }
  return { end: Math.min(text.length, start + 100_000), depth }
}

/** As YAML, so that bare keys, single quotes and `//` comments pass. */
function parseLoosely(text: string): unknown {
  const commented = text.replace(/"(\\.|[^"\\])*"|'[^'\n]*'|(?<!:)\/\//g, (token) => (token === '//' ? ' #' : token))
  try {
    return parse(commented, { uniqueKeys: false, logLevel: 'error' })
  } catch {
    return undefined
  }
}

function listObjects(text: string) {
  const objects: unknown[] = []
  for (let start = text.indexOf('{'); start >= 0;) {
    const strict = findClosingBrace(text, start, /"(?:\\.|[^"\\])*"|[{}]/g)
    const loose = findClosingBrace(text, start, /[{}]/g)
    const exact = parseOrUndefined(text.slice(start, strict.end))
    const object = exact ?? parseLoosely(text.slice(start, loose.end) + '}'.repeat(loose.depth))
    if (isRecord(object)) objects.push(object)
    start = text.indexOf('{', isRecord(object) ? (exact ? strict : loose).end : start + 1)
  }
  return objects
}

interface Element {
  children: Map<string, Element[]>
}

function parseXml(text: string) {
  const open: Element[] = [{ children: new Map() }]
  const parser = new SaxesParser({ xmlns: true })
  parser.on('opentag', ({ name }) => {
    const [{ children }, element] = [open.at(-1) as Element, { children: new Map() }]
    children.set(name, [...(children.get(name) ?? []), element])
    open.push(element)
  })
  parser.on('closetag', () => void open.pop())
  try {
    parser.write(text).close()
    return open[0]
  } catch {
    return undefined
  }
}

/** A path leads into an element that is repeated only by its index. */
function hasPath(root: Element, path: string) {
  let found: (Element | undefined)[] | undefined = [root]
  for (const key of path.split('.'))
    found = found && (found.length > 1 ? found[Number(key)] && [found[Number(key)]] : found[0]?.children.get(key))
  return found !== undefined
}

const isXml: Grade = ({ value = [] }, { text }, isNegated) => {
  const [root, paths] = [parseXml(text), value as string[]]
  const claim = `be XML${paths.length > 0 ? ` with ${paths.join(', ')}` : ''}`
  return decide(root !== undefined && paths.every((path) => hasPath(root, path)), isNegated, claim)
}

/** Its value is each tool's schema, by the tool's name. */
const isValidToolCall: Grade = ({ value }, { output, text }, isNegated) => {
  // promptfoo writes these into an output for the calls that a provider made to an MCP server.
  if (/MCP Tool (Result|Error)/.test(text))
    return decide(!text.includes('MCP Tool Error'), isNegated, 'use MCP with no error')
  const [schemas, calls] = [new Map(Object.entries(value as object)), listToolCalls(output)]
  const fit = calls.every(({ name, arguments: given }) => schemas.has(name) && compileSchema(schemas.get(name))(given))
  return decide(calls.length > 0 && fit, isNegated, 'call tools as they are defined')
}

function computeRouge1(text: string, reference: string) {
  const [words, wanted] = [rouge.treeBankTokenize(text.toLowerCase()), rouge.treeBankTokenize(reference.toLowerCase())]
  const shared = countShared(words, wanted)
  return shared === 0 ? 0 : rouge.fMeasure(shared / words.length, shared / wanted.length, 1)
}

const defineRouge = (measure: (text: string, reference: string, options: { caseSensitive: boolean }) => number) =>
  defineMeasure(0.75, (text, [reference = '']) =>
    text.trim() && reference.trim() ? measure(text, reference, { caseSensitive: false }) : 0,
  )

export const formats: Record<string, Grade> = {
  'is-json': ({ value }, { text }, isNegated) => decideJson([parseOrUndefined(text)], value, isNegated, 'be'),
  'contains-json': ({ value }, { text }, isNegated) => decideJson(listObjects(text), value, isNegated, 'contain'),
  'is-xml': isXml,
  'is-valid-openai-tools-call': isValidToolCall,
  'is-valid-openai-function-call': isValidToolCall,
  'is-valid-function-call': isValidToolCall,
  'rouge-n': defineRouge(computeRouge1),
  'rouge-l': defineRouge(rouge.l),
  'rouge-s': defineRouge(rouge.s),
}

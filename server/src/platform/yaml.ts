// Reads YAML as JSON in which every value is what was typed: `no` and `007` are texts, and `1.10` keeps its digits.
import { isJsonObject, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { isNumber, LosslessNumber } from 'lossless-json'
import { isAlias, isScalar, isSeq, LineCounter, parseDocument, stringify } from 'yaml'
import type { Alias, ErrorCode, ParsedNode, Scalar, ScalarTag, YAMLMap } from 'yaml'

const NEEDS_QUOTES = 'A value needs quotes if it holds {{ }}, ${ } or ": ", or starts with punctuation.'

const NO_BREAK_SPACE = 'This line has a no-break space, as text from a web page often does. Type a plain space.'
const CODE_FENCE = 'This is a Markdown code fence. Remove it, and the one at the end.'
const TOO_DEEP = 'This is nested too deep.'

// The library's own messages quote the text, which may be a secret.
const SYNTAX_ERRORS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'A backslash inside double quotes starts an escape. Use single quotes.',
  BAD_INDENT: 'The indentation is wrong, or a bracket above is not closed.',
  MISSING_CHAR: 'A colon, comma, space or closing quote is missing.',
  MULTIPLE_DOCS: 'A second YAML document starts here. Keep one to a file.',
  RESOURCE_EXHAUSTION: TOO_DEEP,
  TAB_AS_INDENT: 'YAML is indented with spaces, not tabs.',
}

/** Of the whole document once its aliases are written out, in characters. */
const MAX_EXPANDED_SIZE = 100_000_000
/** What a value counts for beside its text, so that many empty ones are large too. */
const VALUE_SIZE = 10
const MAX_DEPTH = 500

const WORDS = new Map<string, Json>([
  ['', null],
  ['~', null],
  ['null', null],
  ['true', true],
  ['false', false],
])

function readScalar({ source, type, tag }: Scalar.Parsed): Json {
  if (tag ? tag === '!' || tag.endsWith(':str') : type !== 'PLAIN') return source
  const word = WORDS.get(source)
  if (word !== undefined) return word
  return isNumber(source) ? new LosslessNumber(source) : source
}

/** Makes the error for a fault at a line. */
export type YamlFailure = (line: number, message: string) => Error

function parseSyntax(source: string, lineCounter: LineCounter, fail: YamlFailure) {
  // The library's search for repeated keys takes quadratic time.
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true, uniqueKeys: false })
  // An unknown tag is only a warning, and it would take the first word off a value that starts with "!".
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED')
  if (!error) return document
  const number = Math.max(1, lineCounter.linePos(error.pos[0]).line)
  const line = source.split('\n', number).at(-1) ?? ''
  const cause = line.includes('\u00a0')
    ? NO_BREAK_SPACE
    : line.startsWith('```')
      ? CODE_FENCE
      : SYNTAX_ERRORS[/^ *\t/.test(line) ? 'TAB_AS_INDENT' : error.code]
  const hint = !cause || /\{\{|\$\{/.test(line) ? ` ${NEEDS_QUOTES}` : ''
  throw fail(number, (cause ?? 'This is not valid YAML.') + hint)
}

interface Anchor {
  node: ParsedNode
  /** Absent while the node is being read. */
  read?: { value: Json; size: number }
}

/** An alias shares its anchor's value, so this takes time in proportion to the text, however the aliases multiply. */
export function parseYaml(source: string, fail: YamlFailure) {
  const lineCounter = new LineCounter()
  const document = parseSyntax(source, lineCounter, fail)
  const findLine = (offset: number) => Math.max(1, lineCounter.linePos(offset).line)
  const failAt = (node: ParsedNode, message: string) => fail(findLine(node.range[0]), message)
  const anchors = new Map<string, Anchor>()
  const targets = new Map<Alias.Parsed, ParsedNode>()
  const listNodes = new Map<Json, ParsedNode[]>()
  const bareKeys = new Map<Json, number>()
  let size = 0

  function readAlias(alias: Alias.Parsed) {
    const anchor = anchors.get(alias.source)
    if (!anchor) throw failAt(alias, `No anchor above has the name of this alias. ${NEEDS_QUOTES}`)
    if (!anchor.read) throw failAt(alias, 'This alias is inside the value that it names.')
    if ((size += anchor.read.size) > MAX_EXPANDED_SIZE)
      throw failAt(alias, 'With its aliases written out, the file would be over 100 MB.')
    targets.set(alias, anchor.node)
    return anchor.read.value
  }

  function readMap({ items }: YAMLMap.Parsed, depth: number): JsonObject {
    const members = new Map<string, Json>()
    const own = new Set<string>()
    let bareKey: ParsedNode | undefined
    for (const { key, value } of items) {
      // An unquoted {{input}} is valid YAML: a map whose key is a map. So is {key:secret}, a key with no value.
      if (!isScalar(key)) throw failAt(key, NEEDS_QUOTES)
      const name = key.source
      if (key.type === 'PLAIN' && /^\u00a0|:\u00a0/.test(name)) throw failAt(key, NO_BREAK_SPACE)
      if (value === null && name.includes(':')) throw failAt(key, 'A colon needs a space after it.')
      if (value === null) bareKey ??= key
      readNode(key, depth)
      const member = readNode(value, depth)
      if (name === '<<' && key.type === 'PLAIN') {
        for (const merged of [member].flat()) {
          if (!isJsonObject(merged)) throw failAt(key, 'Merge sources must be maps or map aliases.')
          for (const [other, entry] of Object.entries(merged)) if (!members.has(other)) members.set(other, entry)
        }
      } else if (own.has(name)) throw failAt(key, 'This key appears twice.')
      else {
        own.add(name)
        members.set(name, member)
      }
    }
    const map = Object.fromEntries(members)
    if (bareKey) bareKeys.set(map, findLine(bareKey.range[0]))
    return map
  }

  function readValue(node: Exclude<ParsedNode, Alias.Parsed>, depth: number): Json {
    size += VALUE_SIZE + (isScalar(node) ? node.source.length : 0)
    if (isScalar(node)) return readScalar(node)
    if (depth > MAX_DEPTH) throw failAt(node, TOO_DEEP)
    if (node.tag && !/^!$|:(map|seq)$/.test(node.tag)) throw failAt(node, 'Write this as a plain list or map.')
    if (!isSeq(node)) return readMap(node, depth + 1)
    const list = node.items.map((entry) => readNode(entry, depth + 1))
    listNodes.set(list, node.items)
    return list
  }

  function readNode(node: ParsedNode | null, depth: number): Json {
    if (node === null) return null
    if (isAlias(node)) return readAlias(node)
    if (!node.anchor) return readValue(node, depth)
    const anchor: Anchor = { node }
    const before = size
    anchors.set(node.anchor, anchor)
    anchor.read = { value: readValue(node, depth), size: size - before }
    return anchor.read.value
  }

  /** In `{ input: Hello, world }`, `world` is a key with no value, and the text would be cut short unnoticed. */
  function refuseBareKeys(value: Json) {
    const seen = new Set([value])
    for (const inner of bareKeys.size > 0 ? seen : []) {
      const line = bareKeys.get(inner)
      if (line) throw fail(line, 'A key here has no value. Inside { }, a text that holds a comma needs quotes.')
      if (Array.isArray(inner) || isJsonObject(inner)) for (const entry of Object.values(inner)) seen.add(entry)
    }
  }

  return {
    document,
    value: readNode(document.contents, 0),
    /** The node that each alias stands for. */
    targets,
    findLine,
    /** The entries of a list in `value`, each with its line, for a list of data that no schema will check. */
    listEntries(list: Json[]) {
      refuseBareKeys(list)
      const nodes = listNodes.get(list)
      return list.map((value, index) => ({ value, line: findLine(nodes?.[index]?.range[0] ?? 0) }))
    },
    refuseBareKeys,
  }
}

export type ParsedYaml = ReturnType<typeof parseYaml>

const NUMBER_AS_WRITTEN: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof LosslessNumber,
  resolve: (digits) => new LosslessNumber(digits),
  stringify: ({ value }) => String(value),
}

const quoteIf = (pattern: RegExp): ScalarTag => ({
  tag: 'tag:yaml.org,2002:str',
  default: true,
  identify: (value) => typeof value === 'string' && pattern.test(value),
  resolve: (text) => text,
  stringify: ({ value }) => JSON.stringify(value),
})

/** The library writes these as they are, and they would not be read back so. */
const ODD_SPACES = /[\u00a0\ufeff]|^\s/

/** What `parseYaml` reads back as it was. Texts such as `no` are quoted, for programs that read YAML 1.1. */
export const formatYaml = (value: Json, { isOneLine = false } = {}) =>
  stringify(value, {
    customTags: (tags) => [quoteIf(ODD_SPACES), ...(isOneLine ? [quoteIf(/\n/)] : []), ...tags, NUMBER_AS_WRITTEN],
    compat: 'yaml-1.1',
    aliasDuplicateObjects: false,
    lineWidth: 0,
    doubleQuotedAsJSON: true,
    ...(isOneLine && { collectionStyle: 'flow' }),
  })

import { Tokenizer, TokenParser, TokenType } from '@streamparser/json'
import { LosslessNumber } from 'lossless-json'
import { badInput, ForgeError, messageOf } from '../platform/errors.ts'
import { isJsonObject, parseJson, tryParseJson, type Json } from '../platform/json.ts'
import { clip, quoteList } from '../platform/text.ts'
import { isTooDeep, itemTooLarge, MAX_DEPTH, MAX_RAW_ITEM_LENGTH } from './limits.ts'
import { lookAhead, prepend, type Row, type Rows } from './rows.ts'

/** The keys under which an object may hold the list of items. */
const LIST_KEYS = ['items', 'data', 'examples', 'rows', 'cases', 'tests']

function rowOf(value: Json, line: number): Row {
  if (isTooDeep(value)) throw badInput(`The item at line ${line} is nested over ${MAX_DEPTH} deep.`)
  if (typeof value === 'string') return { line, cells: [['input', value]] }
  if (isJsonObject(value)) return { line, cells: Object.entries(value) }
  throw badInput(`The item at line ${line} must be an object, such as {"input": "…", "expected": "…"}.`)
}

function invalid(line: number, error: unknown) {
  // The streaming parser's messages end with its own offsets and state, which mean nothing to the file's author.
  const cause = messageOf(error).replace(/( at chunk position .*| in state \w+|\.)$/, '')
  return badInput(`Line ${line} is not valid JSON: ${clip(cause, 200)}.`)
}

/** Most lines hold only strings, each key once. The built-in parser reads those exactly, and several times faster. */
function plainObjectOf(source: string) {
  try {
    const value = JSON.parse(source) as Json
    const members = isJsonObject(value) ? Object.values(value) : [null]
    const isPlain =
      members.every((member) => typeof member === 'string') && source.split('":').length === members.length + 1
    return isPlain ? value : undefined
  } catch {
    return undefined
  }
}

async function* readLines(text: AsyncIterable<string>): Rows {
  let line = 0
  let partial = ''
  function read(source: string) {
    line++
    if (source.trim() === '') return []
    let value: Json
    try {
      value = plainObjectOf(source) ?? parseJson(source.trim())
    } catch (error) {
      throw invalid(line, error)
    }
    return rowOf(value, line)
  }
  for await (const piece of text) {
    const lines = (partial + piece).split('\n')
    partial = lines.pop() ?? ''
    yield lines.flatMap(read)
    if (partial.length > MAX_RAW_ITEM_LENGTH) throw itemTooLarge(line + 1)
  }
  yield [partial].flatMap(read)
}

const NESTING: Partial<Record<TokenType, number>> = {
  [TokenType.LEFT_BRACE]: 1,
  [TokenType.LEFT_BRACKET]: 1,
  [TokenType.RIGHT_BRACE]: -1,
  [TokenType.RIGHT_BRACKET]: -1,
}

class LosslessTokenizer extends Tokenizer {
  constructor() {
    super()
    // Its own decoder takes a U+FEFF at the start of any piece of a string for a byte-order mark, and there is no option.
    Object.assign(this['bufferedString'], { decoder: new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }) })
  }

  protected override parseNumber(digits: string) {
    return new LosslessNumber(digits) as unknown as number
  }
}

async function* readDocument(text: AsyncIterable<string>, isList: boolean): Rows {
  const tokenizer = new LosslessTokenizer()
  const parser = new TokenParser({ paths: isList ? ['$.*'] : LIST_KEYS.map((key) => `$.${key}.*`), keepStack: false })
  const rows: Row[] = []
  const lists = new Set<string>()
  let line = 1
  let held = 0
  let depth = 0
  let itemLine = 1
  const itemDepth = isList ? 1 : 2
  /** Of each object that is open, by its depth. The parser itself would keep the last value of a repeated key. */
  const keys: Set<unknown>[] = []
  let previous: unknown
  tokenizer.onToken = (token) => {
    if (depth === itemDepth) itemLine = line
    if (token.token === TokenType.LEFT_BRACE) keys[depth + 1] = new Set()
    if (token.token === TokenType.COLON && depth > itemDepth) {
      if (keys[depth]?.has(previous))
        throw badInput(`Line ${line} repeats the key ${quoteList([String(previous)])} in one object. Keep one of them.`)
      keys[depth]?.add(previous)
    }
    previous = token.value
    depth += NESTING[token.token] ?? 0
    parser.write(token)
  }
  parser.onValue = ({ value, key, stack }) => {
    if (typeof key !== 'number') return
    lists.add(String(stack[1]?.key))
    if (lists.size > 1)
      throw badInput(`The file has lists under ${quoteList([...lists])}. Keep only the list of items.`)
    rows.push(rowOf(value as Json, itemLine))
    held = 0
  }
  for await (const piece of text) {
    try {
      // A line at a time, so that an error and an item each know their line.
      for (const part of piece.split(/(?<=\n)/)) {
        held += part.length
        tokenizer.write(part)
        if (part.endsWith('\n')) line++
      }
    } catch (error) {
      throw error instanceof ForgeError ? error : invalid(line, error)
    }
    if (held > MAX_RAW_ITEM_LENGTH) throw itemTooLarge(line)
    yield rows.splice(0)
  }
  if (!parser.isEnded) throw badInput(`The JSON stops at line ${line} before it is complete.`)
  if (!isList && lists.size === 0) {
    throw badInput(
      `A JSON dataset is a list of items, or an object with that list under one of ${quoteList(LIST_KEYS)}.`,
    )
  }
}

/** Reads a JSON document or JSON Lines. People give either one either name, so the text has the last word. */
export async function* readJson(text: AsyncIterable<string>, namedAsLines: boolean): Rows {
  const { head, rest } = await lookAhead(text, 64 * 1024)
  const [first = '', second] = head.trim().split(/\n\s*/, 2)
  if (first === '') throw badInput('The file is empty.')
  const isOneLineOfMany = second !== undefined && tryParseJson(first) !== undefined
  const isLines = isOneLineOfMany || (namedAsLines && !first.startsWith('[') && first.trim() !== '{')
  yield* isLines ? readLines(prepend(head, rest)) : readDocument(prepend(head, rest), first.startsWith('['))
}

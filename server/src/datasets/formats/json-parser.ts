// Parses a JSON document a piece at a time. Numbers keep their digits, and an error has its line number.
import { badInput, ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { truncate, formatQuotedList } from '@broks-forge/sdk/format'
import type { Json } from '@broks-forge/sdk/json'
import { Tokenizer, TokenParser, TokenType } from '@streamparser/json'
import { LosslessNumber } from 'lossless-json'
import { nonFiniteToJson, mayHoldNonFinite, NON_FINITE } from './python-json.ts'

export function invalidJsonError(line: number, error: unknown) {
  // The streaming parser's messages end with its own offsets and state, which mean nothing to the file's author.
  const cause = errorMessage(error).replace(/( at chunk position .*| in state \w+|\.)$/, '')
  return badInput(`Line ${line} is not valid JSON: ${truncate(cause, 200)}.`)
}

const NESTING: Partial<Record<TokenType, number>> = {
  [TokenType.LEFT_BRACE]: 1,
  [TokenType.LEFT_BRACKET]: 1,
  [TokenType.RIGHT_BRACE]: -1,
  [TokenType.RIGHT_BRACKET]: -1,
}

/** The tokenizer's state where it is in no string or other token. The library does not export its states. */
const BETWEEN_TOKENS = 0

class LosslessTokenizer extends Tokenizer {
  constructor() {
    super()
    // Its own decoder takes a U+FEFF at the start of any piece of a string for a byte-order mark, and there is no option.
    Object.assign(this['bufferedString'], { decoder: new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }) })
  }

  protected override parseNumber(digits: string) {
    return new LosslessNumber(digits) as unknown as number
  }

  writeWithNonFinite(text: string) {
    for (const [index, part] of text.split(NON_FINITE).entries())
      this.write(index % 2 === 1 && this['state'] === BETWEEN_TOKENS ? nonFiniteToJson(part) : part)
  }
}

/** A value that was asked for, with the line on which it starts, its own key or index, and that of what holds it. */
interface ParsedValue {
  value: Json
  line: number
  key: string | number | undefined
  holder: string | number | undefined
}

/** `paths` name the values that are wanted, which all lie `wantedDepth` deep. Nothing else is kept. */
export function createStreamingJsonParser(paths: string[], wantedDepth: number, onValue: (found: ParsedValue) => void) {
  const tokenizer = new LosslessTokenizer()
  const parser = new TokenParser({ paths, keepStack: false })
  let line = 1
  let valueLine = 1
  let depth = 0
  let tokens = 0
  /** Of each object that is open, by its depth. The parser itself would keep the last value of a repeated key. */
  const keys: Set<unknown>[] = []
  let previous: unknown
  tokenizer.onToken = (token) => {
    tokens++
    if (depth === wantedDepth) valueLine = line
    if (token.token === TokenType.LEFT_BRACE) keys[depth + 1] = new Set()
    if (token.token === TokenType.COLON && depth > wantedDepth) {
      if (keys[depth]?.has(previous))
        throw badInput(
          `Line ${line} repeats the key ${formatQuotedList([String(previous)])} in one object. Keep one of them.`,
        )
      keys[depth]?.add(previous)
    }
    previous = token.value
    depth += NESTING[token.token] ?? 0
    parser.write(token)
  }
  parser.onValue = ({ value, key, stack }) =>
    onValue({ value: value as Json, line: valueLine, key, holder: stack[1]?.key })
  return {
    /** Takes the pieces of `withWordsWhole`, and returns the line, the depth and the count of tokens so far. */
    write(piece: string) {
      const hasNonFinite = mayHoldNonFinite(piece)
      try {
        // A line at a time, so that an error and an item each know their line.
        for (const part of piece.split(/(?<=\n)/)) {
          if (hasNonFinite) tokenizer.writeWithNonFinite(part)
          else tokenizer.write(part)
          if (part.endsWith('\n')) line++
        }
      } catch (error) {
        throw error instanceof ForgeError ? error : invalidJsonError(line, error)
      }
      return { line, depth, tokens }
    },
    end() {
      if (!parser.isEnded) throw badInput(`The JSON stops at line ${line} before it is complete.`)
    },
  }
}

// A YAML file is read whole, since an alias may name a value anywhere above it.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import { getMember, isJsonObject, type Json } from '@broks-forge/sdk/json'
import { Lexer } from 'yaml'
import { parseYaml } from '../../platform/yaml.ts'
import { isTooDeep, MAX_DEPTH, MAX_YAML_BYTES, MAX_YAML_TOKENS } from '../limits.ts'
import { LIST_KEYS, tooDeepError, toRowCells } from './read-json.ts'
import { countLineBreaks, type FileRow } from './rows.ts'

const tooLargeError = () =>
  new ForgeError(
    'TOO_LARGE',
    'A YAML file is read whole, and may have at most 10 MB and about 500,000 keys and values. Split it, or save it as JSON Lines.',
  )

async function readSource(text: AsyncIterable<string>) {
  let source = ''
  let bytes = 0
  for await (const piece of text) {
    if ((bytes += Buffer.byteLength(piece)) > MAX_YAML_BYTES) throw tooLargeError()
    source += piece
  }
  // Each token takes hundreds of bytes once it is parsed, and counting them takes none.
  let [tokens, depth, line] = [0, 0, 1]
  for (const token of new Lexer().lex(source)) {
    if (++tokens > MAX_YAML_TOKENS) throw tooLargeError()
    line += countLineBreaks(token)
    depth = token === '[' || token === '{' ? depth + 1 : token === ']' || token === '}' ? depth - 1 : depth
    if (depth > 2 * MAX_DEPTH) throw tooDeepError(line)
  }
  return source
}

function findItemList(file: Json) {
  if (Array.isArray(file)) return file
  if (file === null) throw badInput('The file is empty.')
  const keys = LIST_KEYS.filter((key) => Array.isArray(getMember(file, key)))
  if (keys.length > 1) throw badInput(`The file has lists under ${formatQuotedList(keys)}. Keep its items in one.`)
  if (keys[0]) return getMember(file, keys[0]) as Json[]
  const found = isJsonObject(file) ? ` This one has the keys ${formatQuotedList(Object.keys(file))}.` : ''
  throw badInput(
    `A YAML dataset is a list of items, each of which starts with "- ", alone or under \`items:\`.${found}`,
  )
}

export async function readYaml(text: AsyncIterable<string>): Promise<FileRow[]> {
  const yaml = parseYaml(await readSource(text), (line, message) => badInput(`Line ${line}: ${message}`))
  return yaml.listEntries(findItemList(yaml.value)).map(({ line, value }) => {
    if (isTooDeep(value)) throw tooDeepError(line)
    // With no space after its colon, a key and its value are one text, which would pass for an input.
    if (typeof value === 'string' && /^(input|question|prompt|turns|goal):[^ ]/.test(value))
      throw badInput(`Line ${line}: A colon needs a plain space after it.`)
    return { line, cells: toRowCells(value, { line }) }
  })
}

// A test's variables, as its assertions and its prompt see them.
import { LeftOver } from '../report.ts'
import { isFileUrl, parseReference, type Source } from './source.ts'
import { renderTemplate, type Vars } from './template.ts'

export const MAX_CASES = 100_000

const IMAGE = /\.(png|jpe?g|gif|webp|bmp)$/i
const RECORDING = /\.(wav|mp3|ogg|flac|m4a|mp4|webm|mov)$/i

/** A list of texts, or a pattern of files, makes a case for each entry. */
export function expandVars(vars: Vars, source: Source) {
  let combinations: Vars[] = [{}]
  for (const [name, value] of Object.entries(vars)) {
    const isList = Array.isArray(value) && typeof value[0] === 'string'
    const matched = isFileUrl(value) && source.findFiles(value.slice('file://'.length))
    const values: unknown[] = matched ? matched.map((file) => `file://${file}`) : isList ? value : [value]
    if (combinations.length * values.length > MAX_CASES) throw new LeftOver('Its lists make over 100,000 cases.')
    combinations = combinations.flatMap((earlier) => values.map((each) => ({ ...earlier, [name]: each })))
  }
  return combinations
}

function loadValue(value: unknown, source: Source) {
  if (typeof value !== 'string' || !/^(file:\/\/|package:)/.test(value)) return value
  const { file, isCode } = parseReference(value)
  if (isCode || !isFileUrl(value)) throw new LeftOver(`The variable ${value} comes from code, and an import runs none.`)
  if (/\.pdf$/i.test(file)) throw new LeftOver(`The text of ${value} is not extracted. Save it as a text file.`)
  if (/\.ya?ml$/.test(file)) return JSON.stringify(source.parseYaml(source.readText(file), source.show(file)))
  if (RECORDING.test(file)) return source.readBytes(file).toString('base64')
  const type = IMAGE.exec(file)?.[1]?.toLowerCase().replace('jpg', 'jpeg')
  return type ? `data:image/${type};base64,${source.readBytes(file).toString('base64')}` : source.readText(file).trim()
}

const REFERENCE = /\{\{\s*(\w+)\s*\}\}/
const REFERENCE_ROUNDS = 5

/** Files are read, a last line break is dropped, and a few plain references to other variables are filled in. */
export function resolveVars(written: Vars, source: Source, env: Vars): Vars {
  const vars = new Map<string, unknown>()
  for (const [name, given] of Object.entries(written)) {
    const value = loadValue(given, source)
    const fillEnv = (text: string) => text.replace(/\{\{\s*env[.[][^}]*\}\}/g, (tag) => renderTemplate(tag, {}, env))
    vars.set(name, typeof value === 'string' ? fillEnv(value).replace(/\n$/, '') : value)
  }
  for (let round = 0; round < REFERENCE_ROUNDS; round++) {
    for (const [name, value] of vars) {
      if (typeof value !== 'string') continue
      vars.set(
        name,
        value.replace(REFERENCE, (whole, other: string) => (vars.has(other) ? String(vars.get(other)) : whole)),
      )
    }
  }
  return Object.fromEntries(vars)
}

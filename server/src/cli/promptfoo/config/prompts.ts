// A config's prompts, and the text that promptfoo would send for each.
import path from 'node:path'
import { mapStrings } from '../escapes.ts'
import { LeftOver } from '../report.ts'
import { isRecord, parseOrUndefined } from '../runtime/assertion.ts'
import { readCsvRows } from './csv-tests.ts'
import { listEntries, promptShape, requireShape, type Config } from './shapes.ts'
import { DATA_FILE, isFileUrl, parseReference, type Source } from './source.ts'
import { renderTemplate, type Vars } from './template.ts'
import type { Reading } from './reading.ts'

export interface Prompt {
  place: string
  raw: string
  /** What a test's or a provider's `prompts` may call it. */
  aliases: string[]
  name: string | undefined
  /** Settings for the provider. */
  config: Vars
}

const PROMPT_FILE = /\.(csv|j2|jsonl?|md|txt|ya?ml)$/

function readCsvPrompts(source: Source, file: string) {
  const text = source.readText(file)
  if (!text.includes(','))
    return text.split(/\r?\n/).filter((line, at) => line.trim() && (at > 0 || !/^prompt$/i.test(line.trim())))
  return readCsvRows(source, file, { trim: true }).flatMap(({ record }) => record.prompt || [])
}

function readPromptFile(source: Source, file: string): string[] {
  if (!PROMPT_FILE.test(file)) throw new LeftOver(`The prompt ${file} is code, and an import runs none.`)
  if (file.endsWith('.csv')) return readCsvPrompts(source, file)
  const text = source.readText(file)
  if (file.endsWith('.jsonl')) return text.split(/\r?\n/).filter(Boolean)
  if (file.endsWith('.txt')) {
    const parts = text.replaceAll('\r\n', '\n').split(/^[^\S\n]*---[^\S\n]*$/m)
    return parts.map((part) => part.trim()).filter(Boolean)
  }
  if (!DATA_FILE.test(file)) return [text]
  let data: unknown
  try {
    data = source.readData(file)
  } catch (error) {
    if (!(error instanceof LeftOver)) throw error
    // It may be JSON or YAML only once it has been rendered.
    return [text]
  }
  return [JSON.stringify(source.loadAll(data))]
}

function readPrompt(entry: unknown, place: string, source: Source): Prompt[] {
  const { id, label, config, ...rest } = requireShape(
    promptShape,
    typeof entry === 'string' ? { raw: entry } : entry,
    place,
  )
  const raw = rest.raw || id
  if (!raw) throw new LeftOver('The prompt has no text.')
  if (/^(portkey|langfuse|helicone):\/\//.test(raw))
    throw new LeftOver('The prompt is remote, and an import fetches nothing.')
  if (raw.startsWith('exec:')) throw new LeftOver('The prompt comes from a program, and an import runs none.')
  const shared = { place, config: config ?? {} }
  const { file, isCode } = parseReference(raw)
  if (!isFileUrl(raw) && (raw.includes('\n') || raw.includes('{{') || !(isCode || PROMPT_FILE.test(raw))))
    return [
      {
        ...shared,
        raw,
        aliases: [label ?? raw, id ?? []].flat(),
        name: label ?? (id === raw ? undefined : (id ?? undefined)),
      },
    ]
  return source.findFiles(file).flatMap((name) =>
    readPromptFile(source, name).map((text) => ({
      ...shared,
      raw: text,
      aliases: [label ?? `${name}: ${text}`, id ?? []].flat(),
      name: label ?? path.parse(name).name,
    })),
  )
}

export function readPrompts(config: Config, { source, report }: Reading) {
  const { prompts } = config
  const entries = isRecord(prompts)
    ? Object.entries(prompts).map(([raw, label]) => [{ raw, label }, source.locate(prompts, raw)] as const)
    : listEntries(source, config, 'prompts')
  return entries.flatMap(([entry, place]) => report.attempt(place, () => readPrompt(entry, place, source)) ?? [])
}

/** A filter names a prompt or a provider in full, by a prefix that ends in `*`, or by what comes before a colon. */
export const isAllowed = (filter: string[] | null | undefined, aliases: string[]) =>
  !filter ||
  filter.some((wanted) =>
    aliases.some(
      (alias) => alias === wanted || alias.startsWith(wanted.endsWith('*') ? wanted.slice(0, -1) : `${wanted}:`),
    ),
  )

/** A text with a tag that its line does not close is sent as it is. */
const hasOpenTag = (text: string) => /\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$/m.test(text) && !/\{%\s*raw\s*%\}/.test(text)

/** JSON is rendered string by string, so that a value cannot break it. In a text, the variables are templates too. */
export function renderPrompt(raw: string, vars: Vars, env: Vars) {
  const json = parseOrUndefined(raw)
  if (json !== undefined)
    return JSON.stringify(
      mapStrings(json, (text) => renderTemplate(text, vars, env)),
      null,
      2,
    )
  const render = (text: string, values: Vars) => (hasOpenTag(text) ? text : renderTemplate(text, values, env))
  const isFillable = (text: string) =>
    [...text.matchAll(/\{\{\s*([A-Za-z_]\w*)|\{%\s*(?:if|for\s+\w+\s+in)\s+([A-Za-z_]\w*)/g)].every(
      ([, printed, tested]) => vars[printed ?? tested ?? ''] !== undefined,
    )
  const entries = Object.entries(vars).map(([name, value]) => [
    name,
    typeof value === 'string' && isFillable(value) ? render(value, vars) : value,
  ])
  return render(raw, Object.fromEntries(entries))
}

// A config's prompts as Forge's. A template is kept only if Forge would send exactly what promptfoo does, for every case.
import { getAtPath, type Json } from '@broks-forge/sdk/json'
import { truncate } from '@broks-forge/sdk/format'
import { compilePrompt, escapeBraces, parsePromptMessages } from '@broks-forge/sdk/prompt'
import { listPlaceholders, parseTemplate } from '@broks-forge/sdk/template'
import { slugify } from '@broks-forge/sdk/text'
import type { Columns } from './columns.ts'
import { renderPrompt, type Prompt } from './config/prompts.ts'
import type { Vars } from './config/template.ts'
import type { Reading } from './config/reading.ts'
import type { Case } from './config/tests.ts'
import { createNamer } from './names.ts'
import { LeftOver } from './report.ts'
import { isRecord, parseOrUndefined } from './runtime/assertion.ts'

/** A case, and the cells that it is written with. */
export interface Row {
  test: Case
  cells: Vars
}

const VARIABLE = /\{\{\s*([A-Za-z_]\w*)((?:\.\w+|\[\d+\])*)\s*\}\}/g

export const toTemplate = (text: string, columns: Columns) =>
  text.replace(VARIABLE, (_tag, name: string, steps: string) => columns.toPlaceholder(name, steps))

export const createLookup = (cells: Vars) => (name: string) =>
  getAtPath(cells as Json, name.match(/[^.[\]]+/g) ?? []) ?? undefined

function findTemplate(raw: string, rows: Row[], texts: string[], columns: Columns) {
  const json = parseOrUndefined(raw)
  const template = toTemplate(json === undefined ? raw : JSON.stringify(json, null, 2), columns)
  const { placeholders, render } = compilePrompt(template)
  const sendsSame = ({ cells }: Row, index: number) => {
    const lookUp = createLookup(cells)
    const isFilled = placeholders.every(({ name, optional }) => optional || lookUp(name) !== undefined)
    return isFilled && render(lookUp) === texts[index]
  }
  const isUsable = listPlaceholders(parseTemplate(template)).length > 0 && template.length < 400_000
  return isUsable && rows.every(sendsSame) ? template : undefined
}

const isOpenAiPart = (part: unknown) => isRecord(part) && /^(text|image_url|file|input_audio)$/.test(String(part.type))

/** promptfoo's providers read messages from YAML too, and pass on those in their own shapes. */
function toModelPrompt(given: string, { source }: Reading) {
  const text = given.trim().startsWith('- role:') ? JSON.stringify(source.parseYaml(given, 'the prompt')) : given
  const isForeign = (message: unknown) =>
    isRecord(message) &&
    ('parts' in message ||
      'contents' in message ||
      (Array.isArray(message.content) && !message.content.every(isOpenAiPart)))
  if ([parseOrUndefined(text)].flat().some(isForeign))
    throw new LeftOver("Its messages have one provider's own shape. Write them in OpenAI's, which Forge translates.")
  return text
}

function renderForCase({ raw, place }: Prompt, test: Case, reading: Reading, isForModel: boolean) {
  const render = () => {
    const text = renderPrompt((test.options.prefix ?? '') + raw + (test.options.suffix ?? ''), test.vars, reading.env)
    return isForModel ? toModelPrompt(text, reading) : text
  }
  return reading.report.attempt(place, render, test.blockers) ?? raw
}

/** A conversation with a simulated user has the prompt as its system message. */
const toSystemPrompt = (content: string) => ({ messages: [{ role: 'system', content }] })

export interface Wording {
  prompts: object[]
  /** The dataset's input column. */
  input: string | null
}

interface Options {
  columns: Columns
  /** No code sees the prompt's text, so it may be written in another way that makes the same messages. */
  isForModel: boolean
  isSimulated: boolean
  /** Code is given no input column among its columns. */
  mayHaveInput: boolean
}

/** Adds a column to the rows for each prompt that is written out in full. */
export function convertPrompts(prompts: Prompt[], rows: Row[], reading: Reading, options: Options): Wording {
  const { columns, isForModel, isSimulated, mayHaveInput } = options
  const nameFor = createNamer('-')
  const rendered: string[] = []
  const templates = prompts.map((prompt, index) => {
    const texts = rows.map(({ test }) => renderForCase(test.prompt ?? prompt, test, reading, isForModel))
    const template = findTemplate(prompt.raw, rows, texts, columns)
    if (template !== undefined) return template
    if (isSimulated && new Set(texts).size === 1) return escapeBraces(texts[0] ?? '')
    const column = columns.claim(prompts.length > 1 ? `prompt_${index + 1}` : 'prompt')
    for (const [at, { cells }] of rows.entries()) cells[column] = texts[at]
    rendered.push(column)
    if (rows.length > 1 && /\{[{%]/.test(prompt.raw))
      reading.report.note(
        `${prompt.place} is more than Forge's templates can say, so each case holds its text in "${column}".`,
      )
    return `{{${column}}}`
  })

  const used = new Set(
    templates.flatMap((template) => listPlaceholders(parseTemplate(template)).map(({ name }) => name)),
  )
  const [only = ''] = used
  const isText = rows.every(({ cells }) => typeof cells[only] === 'string' && cells[only].trim() !== '')

  const hasInput = used.size === 1 && isText && !isSimulated && (mayHaveInput || rendered.includes(only))

  const converted = templates.map((template, index) => {
    const name = nameFor(slugify(truncate(prompts[index]?.name ?? '', 60)) || 'prompt')
    if (isSimulated) return { name, ...toSystemPrompt(template) }
    const messages = isForModel ? parsePromptMessages(template) : null
    const isPlain = messages?.at(-1)?.role === 'user' && messages.every(({ content }) => content.trim() !== '')
    return { name, ...(isPlain ? { messages } : { template }) }
  })
  const isNeeded = !(hasInput && templates.length === 1 && templates[0] === `{{${only}}}`)
  return { prompts: isNeeded ? converted : [], input: hasInput ? only : null }
}

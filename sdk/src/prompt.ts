import { getMember, isJsonObject, jsonToText, stringifyJson, tryParseJson, type Json } from './json.ts'
import {
  fillText,
  parseTemplate,
  listPlaceholders,
  escapeJsonString,
  type Lookup,
  type ParsedTemplate,
  type Placeholder,
} from './template.ts'

export const RUN_MESSAGES = 'run.messages'
/** Stands among a prompt's messages where the conversation goes. */
export const CONVERSATION_PLACE = `{{${RUN_MESSAGES}}}`
/** The place of a prompt that names none. It stays empty if the input is sent some other way, or there is none. */
const DEFAULT_PLACE = `{{${RUN_MESSAGES}?}}`

export const PROMPT_ROLES = ['system', 'developer', 'user', 'assistant'] as const

/** With no role it is the conversation's place. */
export interface PromptMessage {
  role?: (typeof PROMPT_ROLES)[number] | null | undefined
  content: string
}

const INPUT = { name: 'input', optional: false }

export const isInputVariable = (name: string) => /^input($|[.[])/.test(name)
const sendsInput = ({ name }: Placeholder) => name === RUN_MESSAGES || isInputVariable(name)

/** Outside quotes a placeholder stands for a value, which a cell may hold as JSON text. */
const toJsonValueText = (value: Json = '') =>
  typeof value === 'string' && /^\s*[[{"]/.test(value) && tryParseJson(value) !== undefined
    ? value
    : stringifyJson(value)

function writeJson(template: ParsedTemplate, write: (placeholder: Placeholder, isInString: boolean) => string) {
  let text = ''
  let isInString = false
  for (const part of template) {
    if (typeof part !== 'string') text += write(part, isInString)
    else {
      text += part
      for (const [mark] of part.matchAll(/\\.|"/g)) if (mark === '"') isInString = !isInString
    }
  }
  return text
}

/** Fills a template that is JSON, so that no value can end its string or add a message. */
const fillJson = (template: ParsedTemplate, lookUp: Lookup) =>
  writeJson(template, ({ name }, isInString) => (isInString ? escapeJsonString : toJsonValueText)(lookUp(name)))

const formatPlaceholder = ({ name, optional }: Placeholder) => `{{${name}${optional ? '?' : ''}}}`
/** From the right, since it is the last two braces of a run that would open a placeholder. */
export const escapeBraces = (text: string) =>
  text.replace(/\{{2,}/g, (run) => '{'.repeat(run.length % 2) + '\\{{'.repeat(Math.floor(run.length / 2)))

/** What `parseEntries` puts for a placeholder that stands outside quotes. */
const BARE_VALUE = /^(\0\d+\0)\0$/

/** One entry of a template that is a list. */
export interface PromptEntry {
  /** Undefined for an entry that is only a placeholder. */
  role: string | undefined
  placeholders: Placeholder[]
  /** Its words, as a template. */
  text: string
  /** It is only a role and a text. */
  isPlain: boolean
}

/** Undefined for a template that is not a JSON list of messages. */
function parseEntries(source: string): PromptEntry[] | undefined {
  if (!/^\s*\[\s*\{[^]*"role"/.test(source)) return undefined
  const template = parseTemplate(source)
  const all = listPlaceholders(template)
  // PostgreSQL cannot hold a NUL, so no stored template has one.
  let count = 0
  const list = tryParseJson(
    writeJson(template, (_placeholder, isInString) => {
      const mark = `\0${count++}\0`
      return isInString ? escapeJsonString(mark) : stringifyJson(`${mark}\0`)
    }),
  )
  if (!Array.isArray(list)) return undefined
  const needsEscape = (text: string) => parseTemplate(text)[0] !== text
  const restore = (marked: string) =>
    marked
      .replace(BARE_VALUE, '$1')
      .split('\0')
      .map((piece, index) => {
        if (index % 2) return formatPlaceholder(all[Number(piece)] ?? INPUT)
        return needsEscape(piece) ? escapeBraces(piece) : piece
      })
      .join('')
  return list.map((entry) => {
    const [role, content] = isJsonObject(entry) ? [entry.role, entry.content] : [undefined, entry]
    const texts = [content ?? []].flat().map((part) => (typeof part === 'string' ? part : getMember(part, 'text')))
    const marks = [...stringifyJson(entry).matchAll(/\\u0000(\d+)\\u0000/g)]
    return {
      role: role === undefined ? undefined : jsonToText(role),
      placeholders: marks.flatMap(([, index]) => all[Number(index)] ?? []),
      text: texts.flatMap((text) => (typeof text === 'string' ? restore(text) : [])).join('\n'),
      isPlain: Object.keys(entry ?? {}).length === 2 && typeof content === 'string' && !BARE_VALUE.test(content),
    }
  })
}

const appendEntry = (source: string, entry: string) => `${source.trimEnd().slice(0, -1)},${entry}]`

/** A prompt with no placeholder gets the input after it, and so does a list that has no message of the user's. */
function addInput(source: string) {
  const [placeholders, entries] = [listPlaceholders(parseTemplate(source)), parseEntries(source)]
  if (placeholders.length === 0)
    return entries ? appendEntry(source, '{"role":"user","content":"{{input}}"}') : `${source.trimEnd()}\n\n{{input}}`
  const lacksUser = entries?.every(({ role }) => PROMPT_ROLES.some((known) => known === role && role !== 'user'))
  return lacksUser && !placeholders.some(sendsInput) ? appendEntry(source, DEFAULT_PLACE) : source
}

export function compilePrompt(written: string) {
  const source = addInput(written)
  const [template, entries] = [parseTemplate(source), parseEntries(source)]
  return {
    placeholders: listPlaceholders(template),
    entries,
    render: (lookUp: Lookup) => (entries ? fillJson : fillText)(template, lookUp),
  }
}

/** The template that sends these messages. With no place and no `{{input}}`, the conversation goes last. */
export function toPromptTemplate(messages: PromptMessage[]) {
  function quote(content: string) {
    let [quoted, text] = ['', '']
    for (const part of parseTemplate(content)) {
      if (typeof part === 'string') text += part
      else [quoted, text] = [quoted + escapeBraces(escapeJsonString(text)) + formatPlaceholder(part), '']
    }
    return quoted + escapeBraces(escapeJsonString(text))
  }
  const entries = messages.map(({ role, content }) =>
    role ? `{"role": "${role}", "content": "${quote(content)}"}` : CONVERSATION_PLACE,
  )
  const isSent = messages.some(({ content }) => listPlaceholders(parseTemplate(content)).some(sendsInput))
  return `[\n  ${[...entries, ...(isSent ? [] : [DEFAULT_PLACE])].join(',\n  ')}\n]`
}

/** Null for a text, and for a list that holds more than roles and texts. */
export function parsePromptMessages(template: string): PromptMessage[] | null {
  const entries = parseEntries(template)
  if (!entries) return null
  const messages: PromptMessage[] = []
  for (const entry of entries) {
    const role = PROMPT_ROLES.find((known) => known === entry.role)
    if (role && entry.isPlain) messages.push({ role, content: entry.text })
    else if (entry.role !== undefined) return null
    else if (entry.text === CONVERSATION_PLACE) messages.push({ content: CONVERSATION_PLACE })
    else if (entry.text !== DEFAULT_PLACE || entry !== entries.at(-1)) return null
  }
  return messages
}

/** For reading: each message under its role. */
export const formatPrompt = (template: string) =>
  parsePromptMessages(template)
    ?.map(({ role, content }) => (role ? `${role}:\n${content}` : content))
    .join('\n\n') ?? template

/** The author's own words. A message of the user's that is only a placeholder has none. */
export const extractPromptText = (template: string) =>
  parseEntries(template)
    ?.filter(
      ({ role = 'user', text }) =>
        role !== 'user' || parseTemplate(text.trim()).some((part) => typeof part === 'string'),
    )
    .map(({ text }) => text)
    .join('\n\n') ?? template

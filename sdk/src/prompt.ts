import { stringifyJson, tryParseJson, type Json } from './json.ts'
import {
  fillText,
  parseTemplate,
  listPlaceholders,
  escapeJsonString,
  type Lookup,
  type ParsedTemplate,
} from './template.ts'

const INPUT = { name: 'input', optional: false }

/** Outside quotes a placeholder stands for a value, which a cell may hold as JSON text. */
const toJsonValueText = (value: Json = '') =>
  typeof value === 'string' && /^\s*[[{"]/.test(value) && tryParseJson(value) !== undefined
    ? value
    : stringifyJson(value)

/** Fills a template that is JSON, so that no value can end its string or add a message. */
function fillJson(template: ParsedTemplate, lookUp: Lookup) {
  let text = ''
  let isInString = false
  for (const part of template) {
    if (typeof part !== 'string') text += (isInString ? escapeJsonString : toJsonValueText)(lookUp(part.name))
    else {
      text += part
      for (const [mark] of part.matchAll(/\\.|"/g)) if (mark === '"') isInString = !isInString
    }
  }
  return text
}

const isMessageList = (source: string, template: ParsedTemplate) =>
  /^\s*\[\s*\{[^]*"role"/.test(source) && Array.isArray(tryParseJson(fillJson(template, () => '')))

/** A prompt with no placeholder gets the input after it: after a blank line, or as the user's message. */
export function compilePrompt(source: string) {
  let template = parseTemplate(source)
  const isList = isMessageList(source, template)
  if (listPlaceholders(template).length === 0) {
    template = isList
      ? [...parseTemplate(source.trimEnd().slice(0, -1)), ',{"role":"user","content":"', INPUT, '"}]']
      : [...parseTemplate(source.trimEnd()), '\n\n', INPUT]
  }
  return {
    placeholders: listPlaceholders(template),
    render: (lookUp: Lookup) => (isList ? fillJson : fillText)(template, lookUp),
  }
}

// `{{name}}` placeholders, as prompts, request bodies and metric values use them.
import { jsonToText, type Json } from './json.ts'

export interface Placeholder {
  name: string
  /** Written `{{name?}}`: empty where the item has no such value. */
  optional: boolean
}

export type ParsedTemplate = (string | Placeholder)[]
export type Lookup = (name: string) => Json | undefined

// A name has no quote, colon or brace, so JSON in a prompt, as in `{{"a": 1}}`, stays text.
const TOKEN = /\\\{\{|\{\{ {0,8}([\p{L}\p{N}_][^{}"':?\n]{0,200})(\? {0,8})?\}\}/gu

export function parseTemplate(source: string): ParsedTemplate {
  const parts: ParsedTemplate = []
  let end = 0
  for (const match of source.matchAll(TOKEN)) {
    const [token, name, mark] = match
    parts.push(source.slice(end, match.index), name ? { name: name.trim(), optional: Boolean(mark) } : '{{')
    end = match.index + token.length
  }
  return [...parts, source.slice(end)].filter((part) => part !== '')
}

export const listPlaceholders = (template: ParsedTemplate) => template.filter((part) => typeof part !== 'string')

/** One pass: a value that looks like a placeholder stays as it is. */
export function fillText(template: ParsedTemplate, lookUp: Lookup) {
  let text = ''
  for (const part of template) text += typeof part === 'string' ? part : jsonToText(lookUp(part.name) ?? '')
  return text
}

/** A value as it is written between the quotes of a JSON string. */
export const escapeJsonString = (value: Json | undefined) => JSON.stringify(jsonToText(value ?? '')).slice(1, -1)

/** As `fillText`, but a template that is one placeholder gives the value with its own type. */
export function fillValue(template: ParsedTemplate, lookUp: Lookup): Json {
  const [only] = template
  return template.length === 1 && typeof only === 'object' ? (lookUp(only.name) ?? null) : fillText(template, lookUp)
}

/** The pattern of `{{secret:VALUE}}`, which marks a key inside a setting. */
export const SECRET_MARK_PATTERN = String.raw`(?<!\\)\{\{ *secret:(.{1,8000}?)\}\}(?!\})`

/** A header's value is a secret whole, so a mark in it says nothing more. */
export const stripSecretMarks = (text: string) => text.replace(new RegExp(SECRET_MARK_PATTERN, 'gs'), '$1')

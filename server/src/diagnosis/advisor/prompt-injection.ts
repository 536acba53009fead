// Finds the risk of prompt injection: variables that bring untrusted text into a prompt with no delimiter around it.
import type { ParsedTemplate } from '@broks-forge/sdk/template'

/** A variable such as `language` or `tone` is the author's own, and belongs inside a sentence. */
const UNTRUSTED_WORDS =
  'input|user|question|query|message|text|content|context|document|doc|passage|article|email|ticket|review|comment' +
  '|transcript|history|conversation|request|body|source|chunk|snippet|data'
const UNTRUSTED_NAME = new RegExp(`(?:^|[^a-z])(?:${UNTRUSTED_WORDS})s?$`)

export const isUntrustedVariable = (name: string) =>
  name === 'code' || UNTRUSTED_NAME.test(name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase())

/** Stands for a variable. PostgreSQL cannot hold it, so no template does. */
const MARK = '\0'
const TOKEN = /\0|```|~~~|"""|'''|<(\/?)([\w-]{1,50})(?: [^<>\n\0]{0,200})?>/g
const CONTEXT_LENGTH = 80
const DELIMITER_LINE = /^(?:[-=#*_]{3,}|<{3}|>{3}|\[\/?[\w ]+\]$|(?:BEGIN|START|END)\b)/

const QUOTE_PAIRS = ['""', "''", '``', '“”', '«»', '「」']

function classifyPlacement(before: string, after: string) {
  const [left, right] = [before.trimEnd(), after.trimStart()]
  if (QUOTE_PAIRS.includes(`${before.at(-1)}${after.at(0)}`)) return 'FENCED'
  const lineBefore = left.slice(left.lastIndexOf('\n') + 1).trim()
  if (DELIMITER_LINE.test(lineBefore) && DELIMITER_LINE.test(right.split('\n')[0] ?? '')) return 'FENCED'
  const lead = before.slice(before.lastIndexOf('\n') + 1).trim()
  const isLabel = lead.endsWith(':') && lead.split(' ').length <= 3
  return (lead === '' || isLabel) && (after.split('\n')[0] ?? '').trim() === '' ? 'OWN_LINE' : 'INLINE'
}

export function findUndelimitedVariables(template: ParsedTemplate) {
  const text = template.map((part) => (typeof part === 'string' ? part : MARK)).join('')
  if (!/\p{L}/u.test(text)) return []
  const names = template.flatMap((part) => (typeof part === 'string' ? [] : part.name))
  const tokens = [...text.matchAll(TOKEN)]
  const lastClosing = new Map(tokens.flatMap(({ 1: slash, 2: tag, index }) => (slash ? [[tag, index] as const] : [])))
  const open = new Set<string>()
  const found: { name: string; isInline: boolean }[] = []
  let seen = 0
  for (const { 0: token, 1: slash, 2: tag, index } of tokens) {
    if (tag) {
      if (slash) open.delete(tag)
      else if (index < (lastClosing.get(tag) ?? 0)) open.add(tag)
    } else if (token !== MARK) {
      if (!open.delete(token)) open.add(token)
    } else {
      const name = names[seen++] ?? ''
      if (open.size > 0 || !isUntrustedVariable(name)) continue
      const place = classifyPlacement(
        text.slice(Math.max(0, index - CONTEXT_LENGTH), index),
        text.slice(index + 1, index + CONTEXT_LENGTH),
      )
      if (place !== 'FENCED') found.push({ name, isInline: place === 'INLINE' })
    }
  }
  return found
}

// Finds the risk of prompt injection: variables that bring untrusted text into a prompt with no delimiter around it.
import type { Template } from '@broks-forge/sdk/template'

/** A variable such as `language` or `tone` is the author's own, and belongs inside a sentence. */
const OUTSIDE_WORDS =
  'input|user|question|query|message|text|content|context|document|doc|passage|article|email|ticket|review|comment' +
  '|transcript|history|conversation|request|body|source|chunk|snippet|data'
const OUTSIDE = new RegExp(`(?:^|[^a-z])(?:${OUTSIDE_WORDS})s?$`)

export const isOutsideText = (name: string) =>
  name === 'code' || OUTSIDE.test(name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase())

/** Stands for a variable. PostgreSQL cannot hold it, so no template does. */
const MARK = '\0'
const TOKEN = /\0|```|~~~|"""|'''|<(\/?)([\w-]{1,50})(?: [^<>\n\0]{0,200})?>/g
const NEAR = 80
const RULE = /^(?:[-=#*_]{3,}|<{3}|>{3}|\[\/?[\w ]+\]$|(?:BEGIN|START|END)\b)/

const PAIRS = ['""', "''", '``', '“”', '«»', '「」']

function placeOf(before: string, after: string) {
  const [left, right] = [before.trimEnd(), after.trimStart()]
  if (PAIRS.includes(`${before.at(-1)}${after.at(0)}`)) return 'FENCED'
  const lineBefore = left.slice(left.lastIndexOf('\n') + 1).trim()
  if (RULE.test(lineBefore) && RULE.test(right.split('\n')[0] ?? '')) return 'FENCED'
  const lead = before.slice(before.lastIndexOf('\n') + 1).trim()
  const isLabel = lead.endsWith(':') && lead.split(' ').length <= 3
  return (lead === '' || isLabel) && (after.split('\n')[0] ?? '').trim() === '' ? 'OWN_LINE' : 'INLINE'
}

export function unfencedVariables(template: Template) {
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
      if (open.size > 0 || !isOutsideText(name)) continue
      const place = placeOf(text.slice(Math.max(0, index - NEAR), index), text.slice(index + 1, index + NEAR))
      if (place !== 'FENCED') found.push({ name, isInline: place === 'INLINE' })
    }
  }
  return found
}

import { parseTemplate, placeholdersOf, type Template } from '../platform/template.ts'

/** A template with no variable gets the input appended after a blank line. */
export function promptTemplate(source: string): Template {
  const template = parseTemplate(source)
  if (placeholdersOf(template).length > 0) return template
  return [...parseTemplate(source.trimEnd()), '\n\n', { name: 'input', optional: false }]
}

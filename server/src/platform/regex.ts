import { RE2JS } from 're2js'

/** Compiles a pattern in JavaScript's syntax for RE2, which matches in time linear in the text. */
export const linearRegex = (pattern: string) => RE2JS.compile(RE2JS.translateRegExp(pattern))

import { RE2JS } from 're2js'

/** Python's `\Z` ends the text. JavaScript would read it as a letter, and the pattern would never match. */
const withTextEnd = (pattern: string) => pattern.replace(/\\./gs, (escape) => (escape === '\\Z' ? '\\z' : escape))

/** Compiles a pattern in JavaScript's syntax for RE2, which matches in time linear in the text. */
export const compileLinearRegex = (pattern: string) => RE2JS.compile(RE2JS.translateRegExp(withTextEnd(pattern)))

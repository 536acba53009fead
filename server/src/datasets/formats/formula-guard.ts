// Keeps a spreadsheet from running an exported text as a formula, in a way that an import can undo.

/** The usual apostrophe, then a word joiner: people's own text starts with `'+` often enough, and never with this. */
export const FORMULA_GUARD = "'\u2060"

// PostgreSQL runs these two as well. A text that starts with the guard is guarded again, so that it keeps it.
export const FORMULA_START = new RegExp(`^(?:\\s*[-=+@＝＋－＠]|\\t|${FORMULA_GUARD})`)
export const NEGATIVE_NUMBER = /^-[0-9]+(\.[0-9]+)?$/

export const escapeFormula = (text: string) =>
  FORMULA_START.test(text) && !NEGATIVE_NUMBER.test(text) ? FORMULA_GUARD + text : text

export const unescapeFormula = (text: string) =>
  text.startsWith(FORMULA_GUARD) ? text.slice(FORMULA_GUARD.length) : text

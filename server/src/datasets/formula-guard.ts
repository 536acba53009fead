// Keeps a spreadsheet from running an exported text as a formula, in a way that an import can undo.

/** The usual apostrophe, then a word joiner: people's own text starts with `'+` often enough, and never with this. */
export const GUARD = "'\u2060"

// PostgreSQL runs these two as well. A text that starts with the guard is guarded again, so that it keeps it.
export const FORMULA = new RegExp(`^(?:\\s*[-=+@＝＋－＠]|\\t|${GUARD})`)
export const NEGATIVE_NUMBER = /^-[0-9]+(\.[0-9]+)?$/

export const guarded = (text: string) => (FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? GUARD + text : text)

export const unguarded = (text: string) => (text.startsWith(GUARD) ? text.slice(GUARD.length) : text)

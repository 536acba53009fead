// Keeps a spreadsheet from running an exported text as a formula, in a way that an import can undo.

/** The usual apostrophe, then a word joiner: people's own text starts with `'+` often enough, and never with this. */
const GUARD = "'\u2060"

const FORMULA = /^\s*[=+\-@＝＋－＠]|^\t/
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/

export const guarded = (text: string) =>
  (FORMULA.test(text) && !NEGATIVE_NUMBER.test(text)) || text.startsWith(GUARD) ? GUARD + text : text

export const unguarded = (text: string) => (text.startsWith(GUARD) ? text.slice(GUARD.length) : text)

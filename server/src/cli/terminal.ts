import { styleText } from 'node:util'

export const EXIT = { PASS: 0, FAIL: 1, ERROR: 2, UNDECIDED: 3 }

/** Users' and models' text stays text: no escape sequence or direction override reaches the terminal. */
const printable = (text: string) =>
  text.replace(/(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (mark) => (mark === '\t' ? ' ' : '\ufffd'))

export const oneLine = (text: string) => printable(text.replace(/\s+/g, ' ').trim())

export type Paint = (style: Parameters<typeof styleText>[0], text: string) => string

export const painterFor = (stream: NodeJS.WriteStream): Paint =>
  stream.isTTY && stream.hasColors() ? styleText : (_style, text) => text

export const note = (message: string) => void process.stderr.write(`${printable(message)}\n`)

export const printJson = (value: unknown) => void process.stdout.write(`${JSON.stringify(value, null, 2)}\n`)

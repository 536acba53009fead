import { styleText } from 'node:util'

export const EXIT = { PASS: 0, FAIL: 1, ERROR: 2, UNDECIDED: 3 }

/** Users' and models' text stays text: no escape sequence or direction override reaches the terminal. */
const stripControlCharacters = (text: string) =>
  text.replace(/(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (mark) => (mark === '\t' ? ' ' : '\ufffd'))

export const toTerminalLine = (text: string) => stripControlCharacters(text.replace(/\s+/g, ' ').trim())

export type Paint = (style: Parameters<typeof styleText>[0], text: string) => string

export const plain: Paint = (_style, text) => text

export const createPainter = (stream: NodeJS.WriteStream): Paint =>
  stream.isTTY && stream.hasColors() ? styleText : plain

export const printNote = (message: string) => void process.stderr.write(`${stripControlCharacters(message)}\n`)

export const printJson = (value: unknown) => void process.stdout.write(`${JSON.stringify(value, null, 2)}\n`)

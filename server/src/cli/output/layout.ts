// How results are laid out on a terminal.
import { toTerminalLine, type Paint } from './terminal.ts'

/** Keeps the end of a long text too, where the answer often is. */
export function abbreviate(text: string) {
  const characters = [...toTerminalLine(text)]
  if (characters.length === 0) return '(empty)'
  return (characters.length > 110 ? [...characters.slice(0, 70), ' … ', ...characters.slice(-37)] : characters).join('')
}

export function alignRows(rows: [name: string, value: string][], paint: Paint) {
  const width = Math.max(...rows.map(([name]) => name.length)) + 2
  return rows.map(([name, value]) => paint('dim', name.padEnd(width)) + toTerminalLine(value))
}

export const formatField = (name: string, text: string | null, paint: Paint) =>
  text === null ? [] : [`    ${paint('dim', name.padEnd(9))}${text}`]

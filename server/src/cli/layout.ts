// How results are laid out on a terminal.
import { oneLine, type Paint } from './terminal.ts'

/** Keeps the end of a long text too, where the answer often is. */
export function short(text: string) {
  const characters = [...oneLine(text)]
  if (characters.length === 0) return '(empty)'
  return (characters.length > 110 ? [...characters.slice(0, 70), ' … ', ...characters.slice(-37)] : characters).join('')
}

export function aligned(rows: [name: string, value: string][], paint: Paint) {
  const width = Math.max(...rows.map(([name]) => name.length)) + 2
  return rows.map(([name, value]) => paint('dim', name.padEnd(width)) + oneLine(value))
}

export const field = (name: string, text: string | null, paint: Paint) =>
  text === null ? [] : [`    ${paint('dim', name.padEnd(9))}${text}`]

// A slice's floor as a line of a form: `category = safety, language = en: 98`. JSON stands for what that cannot say.
import { percentToShare, shareToPercent } from '../values.ts'

const isPlain = (text: unknown) =>
  typeof text === 'string' && text === text.trim() && !/^\{|[,=\n\r\u2028\u2029]/.test(text)

export function formatSliceFloor({ where, minPassRate }: { where: unknown; minPassRate: number }) {
  const pairs = Object.entries(where as object)
  const written = pairs.flat().every(isPlain) ? pairs.map((pair) => pair.join(' = ')).join(', ') : JSON.stringify(where)
  return `${written}: ${shareToPercent(minPassRate)}`
}

function parseWhere(written: string): unknown {
  if (written.startsWith('{')) {
    try {
      return JSON.parse(written)
    } catch {
      return undefined
    }
  }
  const pairs = written.split(',').map((pair) => pair.split('=').map((part) => part.trim()))
  const isEachOnce = new Set(pairs.map(([column]) => column)).size === pairs.length
  return isEachOnce && pairs.every((pair) => pair.length === 2) ? Object.fromEntries(pairs) : undefined
}

export function parseSliceFloor(line: string) {
  const [, written = '', floor] = /^(.+):\s*(\d+(?:\.\d+)?)\s*%?$/s.exec(line) ?? []
  const where = parseWhere(written)
  if (where !== undefined) return { where, minPassRate: percentToShare(Number(floor)) }
  throw new Error(
    `Write the floor "${line}" as in category = safety, language = en: 98. For a list of values, write JSON: {"category": ["safety", "abuse"]}: 98.`,
  )
}

// Where a scatter plot's ticks and labels go.
import { scaleLinear, scaleLog } from '@visx/scale'

/** An axis between round ends. It is logarithmic where the values span more than a factor of 20. */
export function createPriceAxis(values: number[], range: [number, number]) {
  const [least, most] = [Math.min(...values), Math.max(...values)]
  if (least > 0 && most / least > 20) {
    const scale = scaleLog<number>({ domain: [least, most], range, nice: true })
    return { isLog: true, scale, ticks: scale.ticks().filter((tick) => tick.toExponential(0).startsWith('1')) }
  }
  // Points that lie close together are spread out, but not so far that a tiny difference looks large.
  const room = Math.max(most - least, most) / 8 || 1
  const scale = scaleLinear<number>({ domain: [Math.max(0, least - room), most + room], range }).nice(4)
  return { isLog: false, scale, ticks: scale.ticks(4) }
}

interface Box {
  left: number
  top: number
  width: number
  height: number
}

const overlaps = (a: Box, b: Box) =>
  a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height

const [LETTER, LINE, GAP, MARK] = [6.2, 16, 9, 12]
const MAX_LETTERS = 36
const MAX_LABELS = 8

/** Cuts out the middle, since labels that are alike mostly differ at one end. */
function truncateMiddle(label: string) {
  const letters = [...label]
  const half = MAX_LETTERS / 2
  return letters.length > MAX_LETTERS ? `${letters.slice(0, half).join('')}…${letters.slice(-half).join('')}` : label
}

/**
 * Gives each point, in order, a free place right beside it, or null. A label that stood further off, or beside points
 * that lie on each other, could be taken for another point's.
 */
export function placeLabels(points: { x: number; y: number; label: string }[], area: Box) {
  const marks: Box[] = points.map(({ x, y }) => ({ left: x - MARK / 2, top: y - MARK / 2, width: MARK, height: MARK }))
  const labels: Box[] = []
  return points.map(({ x, y, label }, index) => {
    const isCovered = points.slice(0, index).some((other) => Math.hypot(other.x - x, other.y - y) < MARK)
    if (isCovered || labels.length === MAX_LABELS) return null
    const text = truncateMiddle(label)
    const width = [...text].reduce((sum, letter) => sum + (letter > '\u2e7f' ? 2 : 1) * LETTER, 0)
    const box = [y - LINE - 2, y + 2, y - LINE / 2]
      .flatMap((top) => [x + GAP, x - GAP - width].map((left) => ({ left, top, width, height: LINE })))
      .filter(({ left, top }) => left >= area.left && top >= area.top)
      .filter(({ left, top }) => left + width <= area.left + area.width && top + LINE <= area.top + area.height)
      .find((place) => ![...marks, ...labels].some((other) => overlaps(place, other)))
    if (!box) return null
    labels.push(box)
    const isRight = box.left > x
    return {
      text,
      x: isRight ? x + GAP : x - GAP,
      y: box.top + LINE - 4,
      textAnchor: isRight ? 'start' : 'end',
    } as const
  })
}

// Where a scatter plot's ticks and labels go.

/** Maps values to shares of an axis, between round ends. It is logarithmic where they span more than a factor of 20. */
export function scaleOf(values: number[]) {
  const [least, most] = [Math.min(...values), Math.max(...values)]
  if (least > 0 && most / least > 20) {
    const [low, high] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))]
    const ticks = Array.from({ length: high - low + 1 }, (_, index) => 10 ** (low + index))
    return { isLog: true, ticks, at: (value: number) => (Math.log10(value) - low) / (high - low) }
  }
  const rough = (most || 1) / 4
  const steps = [1, 2, 2.5, 5, 10].map((step) => step * 10 ** Math.floor(Math.log10(rough)))
  const step = steps.find((size) => size >= rough) ?? rough
  const last = Math.floor(most / step) + 1
  const ticks = Array.from({ length: last + 1 }, (_, index) => index * step)
  return { isLog: false, ticks, at: (value: number) => value / (last * step) }
}

interface Box {
  left: number
  top: number
  width: number
  height: number
}

const overlap = (a: Box, b: Box) =>
  a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height

const [LETTER, LINE, GAP] = [6, 14, 12]
const RISES = [-1.3, 0.3, -1.8, 0.8, -2.3, 1.3, 1.8, 2.3, 3.3, 4.3].map((lines) => lines * LINE)
const MAX_LETTERS = 30

/** The middle goes, since labels that are alike mostly differ at one end. */
function shortened(label: string) {
  const letters = [...label]
  const half = MAX_LETTERS / 2
  return letters.length > MAX_LETTERS ? `${letters.slice(0, half).join('')}…${letters.slice(-half).join('')}` : label
}

/** Gives each point, in order, the first place beside it that is free. Null where there is none. */
export function placeLabels(points: { x: number; y: number; label: string }[], area: Box) {
  const taken: Box[] = points.map(({ x, y }) => ({ left: x - 5, top: y - 5, width: 10, height: 10 }))
  return points.map(({ x, y, label }) => {
    const text = shortened(label)
    const width = [...text].reduce((sum, letter) => sum + (letter > '\u2e7f' ? 2 : 1) * LETTER, 0)
    const box = RISES.flatMap((rise) =>
      [x + GAP, x - GAP - width].map((left) => ({ left, top: y + rise, width, height: LINE })),
    )
      .filter(({ left, top }) => left >= area.left && top >= area.top)
      .filter(({ left, top }) => left + width <= area.left + area.width && top + LINE <= area.top + area.height)
      .find((place) => !taken.some((other) => overlap(place, other)))
    if (!box) return null
    taken.push(box)
    const isRight = box.left > x
    const edge = isRight ? x + GAP : x - GAP
    const leader = `M${x} ${y}L${edge + (isRight ? -2 : 2)} ${box.top + LINE / 2}`
    return { text, leader, x: edge, y: box.top + LINE - 3, textAnchor: isRight ? 'start' : 'end' } as const
  })
}

// Exact ratios of integers. With them 1/3 is not 0.333, two 19-digit ids stay apart, and 0.3 is just 0.1 from 0.4.

/** `under` is above zero. */
export interface Fraction {
  over: bigint
  under: bigint
}

/** Beyond these, exact arithmetic could stall a worker, and no real answer goes there. */
const MAX_LENGTH = 1000
const MAX_EXPONENT = 1000

export function parseFraction(decimal: string): Fraction | null {
  const match = decimal.length <= MAX_LENGTH && /^(-?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(decimal)
  if (!match) return null
  const [, sign, whole = '', places = '', power = '0'] = match
  if (whole + places === '' || Math.abs(Number(power)) > MAX_EXPONENT) return null
  const digits = BigInt(sign + whole + places)
  const exponent = Number(power) - places.length
  const scale = 10n ** BigInt(Math.abs(exponent))
  return exponent < 0 ? { over: digits, under: scale } : { over: digits * scale, under: 1n }
}

export const toFraction = (value: number) => parseFraction(String(value)) as Fraction

export const negated = ({ over, under }: Fraction): Fraction => ({ over: -over, under })

export const sum = (a: Fraction, b: Fraction): Fraction => ({
  over: a.over * b.under + b.over * a.under,
  under: a.under * b.under,
})

export function quotient(a: Fraction | null, b: Fraction | null): Fraction | null {
  if (!a || !b || b.over === 0n) return null
  const sign = b.over < 0n ? -1n : 1n
  return { over: sign * a.over * b.under, under: sign * a.under * b.over }
}

export const isEqual = (a: Fraction, b: Fraction) => a.over * b.under === b.over * a.under

export const isMultiple = (value: Fraction, step: Fraction) =>
  (value.over * step.under) % (step.over * value.under) === 0n

export const atMost = (a: Fraction, b: Fraction) => a.over * b.under <= b.over * a.under

export const within = (a: Fraction, b: Fraction, tolerance: Fraction) =>
  atMost(a, sum(b, tolerance)) && atMost(b, sum(a, tolerance))

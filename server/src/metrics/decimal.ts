// Exact decimal numbers. Doubles would call two 19-digit ids equal, and put 0.3 further than 0.1 from 0.4.

export interface Decimal {
  digits: bigint
  exponent: number
}

/** Beyond these, exact arithmetic could stall a worker, and no real answer goes there. */
const MAX_LENGTH = 1000
const MAX_EXPONENT = 1000

export function parseDecimal(text: string): Decimal | null {
  const match = text.length <= MAX_LENGTH && /^(-?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text)
  if (!match) return null
  const [, sign, whole = '', fraction = '', power = '0'] = match
  if (whole + fraction === '' || Math.abs(Number(power)) > MAX_EXPONENT) return null
  return { digits: BigInt(sign + whole + fraction), exponent: Number(power) - fraction.length }
}

export const toDecimal = (value: number) => parseDecimal(String(value)) as Decimal

function aligned(a: Decimal, b: Decimal) {
  const exponent = Math.min(a.exponent, b.exponent)
  const scaled = (value: Decimal) => value.digits * 10n ** BigInt(value.exponent - exponent)
  return { first: scaled(a), second: scaled(b), exponent }
}

export function subtract(a: Decimal, b: Decimal): Decimal {
  const { first, second, exponent } = aligned(a, b)
  return { digits: first - second, exponent }
}

export function isMultiple(value: Decimal, step: Decimal) {
  const { first, second } = aligned(value, step)
  return first % second === 0n
}

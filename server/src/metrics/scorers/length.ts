import { pluralize } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { passOrFail, type Scorer } from '../scorer.ts'

/** Counts code points, so an emoji is one character and not two. */
export const length = ({ min = 0, max = Infinity }: Metric<'LENGTH'>): Scorer => ({
  score({ transcript: { output } }) {
    const characters = output.replace(/[\u{10000}-\u{10ffff}]/gu, '.').length
    const bound = characters < min ? `under ${min}` : `over ${max}`
    return passOrFail(characters >= min && characters <= max, `${pluralize(characters, 'character')}, ${bound}.`)
  },
})

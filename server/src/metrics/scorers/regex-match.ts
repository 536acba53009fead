import { badInput, messageOf } from '@broks-forge/sdk/errors'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { parseTemplate, placeholdersOf } from '@broks-forge/sdk/template'
import { linearRegex } from '../../platform/regex.ts'
import { verdict, type Scorer } from '../scorer.ts'

function compile(pattern: string) {
  const [placeholder] = placeholdersOf(parseTemplate(pattern))
  if (placeholder) {
    throw badInput(
      `a pattern is the same for every item, so {{${placeholder.name}}} would not be filled in. Use CONTAINS with it as the value, or write \\{\\{ to match the braces`,
    )
  }
  try {
    return linearRegex(pattern)
  } catch (error) {
    throw badInput(
      `its pattern cannot be used (${messageOf(error)}). Patterns are RE2: no lookaround, no backreference`,
    )
  }
}

export function regexMatch({ pattern, fullMatch, negate }: Metric<'REGEX_MATCH'>): Scorer {
  const regex = compile(pattern)
  return {
    stepsACharacter: regex.programSize(),
    score({ transcript: { output } }) {
      const found = fullMatch ? regex.testExact(output) : regex.test(output)
      return verdict(found !== negate, found ? 'Matches the pattern.' : 'Does not match the pattern.')
    },
  }
}

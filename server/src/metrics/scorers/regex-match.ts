import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { parseTemplate, listPlaceholders } from '@broks-forge/sdk/template'
import { compileLinearRegex } from '../../platform/regex.ts'
import { passOrFail, type Scorer } from '../scorer.ts'

function compile(pattern: string) {
  const [placeholder] = listPlaceholders(parseTemplate(pattern))
  if (placeholder) {
    throw badInput(
      `a pattern is the same for every item, so {{${placeholder.name}}} would not be filled in. Use the metric Contains (\`CONTAINS\`) with it as the value, or write \\{\\{ to match the braces`,
    )
  }
  try {
    return compileLinearRegex(pattern)
  } catch (error) {
    throw badInput(
      `its pattern cannot be used (${errorMessage(error)}). Patterns are RE2: no lookaround, no backreference`,
    )
  }
}

export function regexMatch({ pattern, fullMatch, negate }: Metric<'REGEX_MATCH'>): Scorer {
  const regex = compile(pattern)
  return {
    stepsPerCharacter: regex.programSize(),
    score({ transcript: { output } }) {
      const found = fullMatch ? regex.testExact(output) : regex.test(output)
      return passOrFail(found !== negate, found ? 'Matches the pattern.' : 'Does not match the pattern.')
    },
  }
}

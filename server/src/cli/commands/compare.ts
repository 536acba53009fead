import { COMPARE } from '@broks-forge/sdk/client/operations'
import type { ComparisonRules } from '@broks-forge/sdk/schema/job'
import { comparisonLines } from '../comparison-report.ts'
import { withServer } from '../connect.ts'
import { verdictLines } from '../report.ts'
import { EXIT, painterFor, printJson } from '../terminal.ts'

export const compareCommand = (
  baseline: string,
  candidate: string,
  { json, ...rules }: ComparisonRules & { json?: boolean },
) =>
  withServer(async ({ client }) => {
    const { comparison } = await client.query(COMPARE, { baseline, candidate, rules })
    const paint = painterFor(process.stdout)
    const subject = `${comparison.verdict} against ${comparison.baseline.name}`
    if (json) printJson(comparison)
    else
      console.log([...verdictLines(comparison.gate, subject, paint), ...comparisonLines(comparison, paint)].join('\n'))
    return EXIT[comparison.gate.outcome]
  })

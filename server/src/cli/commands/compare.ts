import { COMPARE } from '@broks-forge/sdk/client/operations'
import type { ComparisonRules } from '@broks-forge/sdk/schema/job'
import { formatComparisonLines } from '../output/comparison.ts'
import { withServer } from '../connect.ts'
import { formatVerdictLines } from '../output/job.ts'
import { EXIT, createPainter, printJson } from '../output/terminal.ts'

type CompareOptions = ComparisonRules & { json?: boolean }

export const compareCommand = (baseline: string, candidate: string, { json, ...rules }: CompareOptions) =>
  withServer(async ({ client }) => {
    const { comparison } = await client.query(COMPARE, { baseline, candidate, rules })
    const paint = createPainter(process.stdout)
    const subject = `${comparison.verdict} against ${comparison.baseline.name}`
    const lines = [...formatVerdictLines(comparison.gate, subject, paint), ...formatComparisonLines(comparison, paint)]
    if (json) printJson(comparison)
    else console.log(lines.join('\n'))
    return EXIT[comparison.gate.outcome]
  })

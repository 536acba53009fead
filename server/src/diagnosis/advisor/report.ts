// Merges the advisors' results into one ranked list and a verdict.
import { formatCount, formatList, pluralize } from '@broks-forge/sdk/format'
import { compact } from '../statements.ts'
import { compareSeverity, type AdvisorFinding, type AdvisorResult } from './findings.ts'

export const ADVISORS = {
  PROMPT: 'Reads the text of prompts.',
  MODEL: 'Compares models that ran the same items.',
  COST: 'Reads what jobs spent.',
  AGENT: "Reads an agent's health, its endpoint and how its calls went.",
  RAG: 'Reads retrieval settings and traces.',
}

export type Advisor = keyof typeof ADVISORS

export const ADVICE_OUTCOMES = {
  FOUND: 'There is a recommendation above INFO.',
  NOTHING_TO_FIND: 'There was enough data, and it shows nothing above INFO.',
  CANNOT_TELL: 'Nothing was found, and there is too little data to call that good.',
  NOT_APPLICABLE: 'The subject has nothing of the kind that the advisor reads.',
}

export type AdviceOutcome = keyof typeof ADVICE_OUTCOMES

export interface AdvisorReport {
  advisor: Advisor
  outcome: AdviceOutcome
  summary: string
  wouldHelp: string[]
}

const omitInfo = (findings: AdvisorFinding[]) => findings.filter(({ severity }) => severity !== 'INFO')

const NOTHING_TO_READ: Partial<Record<Advisor, string>> = {
  PROMPT: 'There is no prompt.',
  RAG: 'No agent is known to retrieve.',
}

function createAdvisorReport(advisor: Advisor, opinions: AdvisorResult[]): AdvisorReport {
  const lacks = compact(opinions.map(({ wouldHelp }) => wouldHelp))
  const wouldHelp = [...new Set(lacks)]
  const says = (outcome: AdviceOutcome, summary: string) => ({ advisor, outcome, summary, wouldHelp })
  if (opinions.length === 0) return says('NOT_APPLICABLE', NOTHING_TO_READ[advisor] ?? 'There is no agent.')
  const read = pluralize(opinions.length, advisor === 'PROMPT' ? 'prompt version' : 'agent')
  const found = omitInfo(opinions.flatMap(({ findings }) => findings)).length
  const gap = `Too little data for ${lacks.length === opinions.length ? '' : `${formatCount(lacks.length)} of `}${read}.`
  if (found > 0) return says('FOUND', `${pluralize(found, 'recommendation')}.${lacks.length > 0 ? ` ${gap}` : ''}`)
  return lacks.length > 0 ? says('CANNOT_TELL', gap) : says('NOTHING_TO_FIND', `It read ${read}.`)
}

const formatAdvisorName = ({ advisor }: AdvisorReport) => (advisor === 'RAG' ? advisor : advisor.toLowerCase())

function summarizeAdvice(findings: AdvisorFinding[], advisors: AdvisorReport[]): [AdviceOutcome, string] {
  const found = omitInfo(findings)
  const those = (outcome: AdviceOutcome) => advisors.filter((report) => report.outcome === outcome)
  const named = (some: AdvisorReport[]) =>
    `The ${formatList(some.map(formatAdvisorName))} advisor${some.length === 1 ? '' : 's'}`
  const notes =
    findings.length > found.length &&
    `There ${findings.length - found.length === 1 ? 'is' : 'are'} also ${pluralize(findings.length - found.length, 'note')}.`
  if (found[0]) {
    const urgent = found.filter((finding) => compareSeverity(finding, { severity: 'HIGH' }) <= 0).length
    const isOne = found.length === 1
    const toActOn = `${isOne ? '' : `${formatCount(urgent)} of them `}to act on before the next release`
    const share = urgent ? toActOn : isOne ? 'not urgent' : 'none of them urgent'
    return ['FOUND', compact([`${pluralize(found.length, 'recommendation')}, ${share}.`, notes]).join(' ')]
  }
  const [clear, unsure] = [those('NOTHING_TO_FIND'), those('CANNOT_TELL')]
  if (clear.length + unsure.length === 0)
    return ['CANNOT_TELL', 'There is no agent or prompt to advise on. Add one, and run an evaluation.']
  const headline = compact([
    clear.length > 0 && `${named(clear)} found nothing to change.`,
    unsure.length > 0 && `${named(unsure)} ${unsure.length === 1 ? 'has' : 'have'} too little data.`,
    notes,
  ]).join(' ')
  // Most agents never try a second model, and that does not leave their health unknown. Never having run does.
  return [unsure.some(({ advisor }) => advisor === 'AGENT') ? 'CANNOT_TELL' : 'NOTHING_TO_FIND', headline]
}

/** Ranked by severity, then by the items behind a finding. Ties keep the order in which they were given. */
export function createAdviceReport(opinions: Partial<Record<Advisor, (AdvisorResult | null)[]>>) {
  const given = Object.entries(opinions).map(([advisor, all]) => [advisor as Advisor, compact(all)] as const)
  const advisors = given.map(([advisor, all]) => createAdvisorReport(advisor, all))
  const findings = given
    .flatMap(([advisor, all]) => all.flatMap((opinion) => opinion.findings.map((finding) => ({ ...finding, advisor }))))
    .sort((a, b) => compareSeverity(a, b) || b.items - a.items)
  const [outcome, headline] = summarizeAdvice(findings, advisors)
  return { outcome, headline, advisors, findings }
}

// Merges the advisors' results into one ranked list and a verdict.
import { count, listed, plural } from '@broks-forge/sdk/format'
import { bySeverity, present, type Finding, type Opinion } from './findings.ts'

export const ADVISORS = {
  PROMPT: 'Reads the text of prompts.',
  MODEL: 'Compares models that ran the same items.',
  COST: 'Reads what jobs spent.',
  AGENT: "Reads an agent's health, its endpoint and how its calls went.",
  RAG: 'Reads retrieval settings and traces.',
}

export type Advisor = keyof typeof ADVISORS

export const OUTCOMES = {
  FOUND: 'There is a recommendation above INFO.',
  NOTHING_TO_FIND: 'There was enough data, and it shows nothing above INFO.',
  CANNOT_TELL: 'Nothing was found, and there is too little data to call that good.',
  NOT_APPLICABLE: 'The subject has nothing of the kind that the advisor reads.',
}

export type Outcome = keyof typeof OUTCOMES

export interface AdvisorReport {
  advisor: Advisor
  outcome: Outcome
  summary: string
  wouldHelp: string[]
}

const matter = (findings: Finding[]) => findings.filter(({ severity }) => severity !== 'INFO')

function advisorReport(advisor: Advisor, opinions: Opinion[]): AdvisorReport {
  const lacks = present(opinions.map(({ wouldHelp }) => wouldHelp))
  const says = (outcome: Outcome, summary: string) => ({ advisor, outcome, summary, wouldHelp: [...new Set(lacks)] })
  if (opinions.length === 0) {
    const absent =
      advisor === 'PROMPT'
        ? 'There is no prompt'
        : advisor === 'RAG'
          ? 'No agent is known to retrieve'
          : 'There is no agent'
    return says('NOT_APPLICABLE', `${absent}.`)
  }
  const read = plural(opinions.length, advisor === 'PROMPT' ? 'prompt version' : 'agent')
  const found = matter(opinions.flatMap(({ findings }) => findings)).length
  const gap = `Too little data for ${lacks.length === opinions.length ? '' : `${count(lacks.length)} of `}${read}.`
  if (found > 0) return says('FOUND', `${plural(found, 'recommendation')}.${lacks.length > 0 ? ` ${gap}` : ''}`)
  return lacks.length > 0 ? says('CANNOT_TELL', gap) : says('NOTHING_TO_FIND', `It read ${read}.`)
}

const nameOf = ({ advisor }: AdvisorReport) => (advisor === 'RAG' ? advisor : advisor.toLowerCase())

function verdictOf(findings: Finding[], advisors: AdvisorReport[]): { outcome: Outcome; headline: string } {
  const found = matter(findings)
  const those = (outcome: Outcome) => advisors.filter((report) => report.outcome === outcome)
  const named = (some: AdvisorReport[]) => `The ${listed(some.map(nameOf))} advisor${some.length === 1 ? '' : 's'}`
  const notes =
    findings.length > found.length &&
    `There ${findings.length - found.length === 1 ? 'is' : 'are'} also ${plural(findings.length - found.length, 'note')}.`
  if (found[0]) {
    const urgent = found.filter((finding) => bySeverity(finding, { severity: 'HIGH' }) <= 0).length
    const share =
      found.length === 1
        ? urgent
          ? 'to act on'
          : 'not urgent'
        : urgent
          ? `${count(urgent)} of them to act on`
          : 'none of them urgent'
    const headline = `${plural(found.length, 'recommendation')}, ${share}${urgent ? ' before the next release' : ''}.`
    return { outcome: 'FOUND', headline: present([headline, notes]).join(' ') }
  }
  const [clear, unsure] = [those('NOTHING_TO_FIND'), those('CANNOT_TELL')]
  if (clear.length + unsure.length === 0)
    return {
      outcome: 'CANNOT_TELL',
      headline: 'There is no agent or prompt to advise on. Add one, and run an evaluation.',
    }
  const headline = present([
    clear.length > 0 && `${named(clear)} found nothing to change.`,
    unsure.length > 0 && `${named(unsure)} ${unsure.length === 1 ? 'has' : 'have'} too little data.`,
    notes,
  ]).join(' ')
  // Most agents never try a second model, and that does not leave their health unknown. Never having run does.
  return { outcome: unsure.some(({ advisor }) => advisor === 'AGENT') ? 'CANNOT_TELL' : 'NOTHING_TO_FIND', headline }
}

/** Ranked by severity, then by the items behind a finding. Ties keep the order in which they were given. */
export function reportOf(opinions: Partial<Record<Advisor, (Opinion | null)[]>>) {
  const given = Object.entries(opinions).map(([advisor, all]) => [advisor as Advisor, present(all)] as const)
  const advisors = given.map(([advisor, all]) => advisorReport(advisor, all))
  const findings = given
    .flatMap(([advisor, all]) => all.flatMap((opinion) => opinion.findings.map((finding) => ({ ...finding, advisor }))))
    .sort((a, b) => bySeverity(a, b) || b.items - a.items)
  return { ...verdictOf(findings, advisors), advisors, findings }
}

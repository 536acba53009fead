// An advisor's findings, and how they are made from checks of one version or one job.
import { formatList } from '@broks-forge/sdk/format'
import type { Basis } from '../../record/vocabulary.ts'
import { SEVERITIES, type Severity } from '../severity.ts'
import { compact } from '../statements.ts'
import type { AgentFacts, JobOutline, RecentJob, VersionFacts } from './facts.ts'

export interface Issue {
  pattern: string
  severity: Severity
  /** The same whenever one check finds something. */
  title: string
  why: string
  /** These default to the pattern's. */
  howToFix?: string
  expectedImprovement?: string
  /** DERIVED unless it says otherwise. */
  basis?: Basis
  evidence?: string[]
}

export interface AdvisorFinding extends Issue {
  subjectId: string
  whatChanged: string
  items: number
  evidence: string[]
}

/** Of one agent or prompt version. An advisor gives null for one that it does not apply to. */
export interface AdvisorResult {
  findings: AdvisorFinding[]
  /** Set where it had too little data for some of its checks. */
  wouldHelp: string | null
}

const ORDER = Object.keys(SEVERITIES)

export const compareSeverity = (a: { severity: Severity }, b: { severity: Severity }) =>
  ORDER.indexOf(a.severity) - ORDER.indexOf(b.severity)

export const RUN_A_JOB = 'Run an evaluation of the active version.'

export function checkVersion<Content>(
  subjectId: string,
  versionId: string,
  { content, previous, number, items }: VersionFacts<Content>,
  check: (content: Content) => Issue[],
): AdvisorFinding[] {
  const faults = check(content)
  const before = previous && faults.length > 0 ? check(previous.content) : []
  function describeChange({ title }: Issue) {
    if (!previous) return 'Nothing: this is the first version.'
    return before.some((fault) => fault.title === title)
      ? `It is not new: v${previous.number} had it too.`
      : `It is new in v${number}: v${previous.number} did not have it.`
  }
  return faults.map((fault) => ({
    ...fault,
    subjectId,
    items,
    whatChanged: describeChange(fault),
    evidence: [versionId],
  }))
}

export const checkSetup = (agent: AgentFacts, check: (setup: AgentFacts['version']['content']) => Issue[]) =>
  checkVersion(`agent:${agent.id}`, `agent-version:${agent.version.id}`, agent.version, check)

export const listChangedPins = (before: JobOutline, after: JobOutline) =>
  compact([
    before.agentVersionId !== after.agentVersionId &&
      `the agent (v${before.agentVersionNumber} to v${after.agentVersionNumber})`,
    before.model !== after.model && `the model (${before.model ?? 'none'} to ${after.model ?? 'none'})`,
    before.promptVersionId !== after.promptVersionId && 'the prompt',
    before.datasetVersionId !== after.datasetVersionId && 'the dataset',
  ])

function describeSinceLastJob(job: RecentJob) {
  const [before] = job.earlier
  if (!before) return `There is no earlier job on ${job.datasetName} to compare with.`
  const changes = listChangedPins(before, job)
  return `Since the job before it, ${changes.length > 0 ? formatList(changes) : 'no version or model'} changed.`
}

/** An issue in a version or a model that is not in use is never urgent. */
function downgradeForExperiment(fault: Issue): Issue {
  const severity = compareSeverity(fault, { severity: 'MEDIUM' }) < 0 ? 'MEDIUM' : fault.severity
  return { ...fault, severity, why: `${fault.why} That job tried a version or a model that is not in use.` }
}

/** One finding for each check: it describes the job where it is most severe, and cites every job that shows it. */
export function checkJobs(agent: AgentFacts, check: (job: RecentJob) => Issue[]): AdvisorFinding[] {
  const findings = new Map<string, AdvisorFinding>()
  const found = agent.jobs.flatMap((job) =>
    check(job).map((fault) => ({ job, fault: job.isInUse ? fault : downgradeForExperiment(fault) })),
  )
  found.sort((a, b) => compareSeverity(a.fault, b.fault) || Number(b.job.isInUse) - Number(a.job.isInUse))
  for (const { job, fault } of found) {
    const finding = findings.get(fault.title) ?? {
      ...fault,
      subjectId: `agent:${agent.id}`,
      whatChanged: describeSinceLastJob(job),
      items: job.summary.scoredItems,
      evidence: [],
    }
    const evidence = new Set([...finding.evidence, `evaluation:${job.id}`, ...(fault.evidence ?? [])])
    findings.set(fault.title, { ...finding, evidence: [...evidence] })
  }
  return [...findings.values()]
}

// The cause, the change before it, two items that show it, and what to do.
import { VersionDiffView } from '../../ui/artifacts/version-diff.tsx'
import { QUESTION_CLASS, StatementList } from '../../ui/diagnosis/statements.tsx'
import { StatusBanner } from '../../ui/display/status.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { isPendingOrRunning } from '../../ui/jobs/job-state.ts'
import { Section } from '../../ui/layout/page.tsx'
import { BrokLink, JobLink } from '../../ui/navigation/links.tsx'
import { ExplainedChange } from '../../ui/record/changes.tsx'
import { STATE_LABELS } from '../../ui/record/labels.tsx'
import { Provenance } from '../../ui/record/provenance.tsx'
import { Example } from './examples.tsx'
import type { InvestigationData } from './investigation-query.ts'
import { NextSteps } from './next-steps.tsx'

const Cause = ({ job, verdict, summary: { cause, confidence, outcome } }: InvestigationData) => (
  <StatusBanner {...(isPendingOrRunning(job) ? { tone: 'busy', word: 'Under way' } : STATE_LABELS[verdict.state])}>
    {cause.text} <Provenance {...cause} confidence={confidence} />
    <span className="mt-1 block text-muted empty:hidden">
      {outcome}
      {job.part && ` The job covers only ${job.part.description}.`}
    </span>
  </StatusBanner>
)

function Changes({ job, summary: { earlier, changeNotes } }: InvestigationData) {
  if (!earlier?.changes.length && changeNotes.length === 0) return null
  const [from, to] = [earlier?.job?.datasetVersion, job.datasetVersion]
  return (
    <Section
      title="What changed"
      aside={
        earlier && (
          <p className="text-muted wrap-anywhere">
            Since {earlier.job && 'the job of '}
            {earlier.job ? (
              <>
                <JobLink id={earlier.id}>{earlier.title}</JobLink>, <RelativeTime at={earlier.job.createdAt} />
              </>
            ) : (
              earlier.title
            )}
          </p>
        )
      }
    >
      {changeNotes.length > 0 && <StatementList label="What the changes explain" statements={changeNotes} />}
      {earlier?.changes.map((change) => (
        <ExplainedChange key={change.pin} {...change}>
          {change.pin === 'DATASET' && from?.artifact.id === to.artifact.id && from.id !== to.id ? (
            <div className="relative flex max-h-96 flex-col gap-2 overflow-y-auto *:shrink-0">
              <VersionDiffView from={from.id} to={change.version?.id ?? to.id} />
            </div>
          ) : undefined}
        </ExplainedChange>
      ))}
    </Section>
  )
}

const Failures = ({ summary: { symptoms }, examples }: InvestigationData) =>
  symptoms.length + examples.length > 0 && (
    <Section title="What went wrong">
      {examples.length > 0 && (
        <ul aria-label="Examples" className="flex flex-col gap-3">
          {examples.map((example) => (
            <Example key={example.run.runId} {...example} />
          ))}
        </ul>
      )}
      {symptoms.length > 0 && <StatementList label="Other findings" statements={symptoms} />}
    </Section>
  )

export const Summary = (found: InvestigationData) => (
  <>
    <Cause {...found} />
    <Changes {...found} />
    <Failures {...found} />
    <NextSteps {...found} />
    <Section title="Follow up with Brok">
      <div className="flex flex-wrap gap-1.5">
        {found.followUps.map(({ question, about }) => (
          <BrokLink key={question} question={question} about={about ?? undefined} className={QUESTION_CLASS}>
            {question}
          </BrokLink>
        ))}
      </div>
    </Section>
  </>
)

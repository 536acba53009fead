import { formatCount } from '@broks-forge/sdk/format'
import { useParams } from '@tanstack/react-router'
import clsx from 'clsx'
import { FlaskConical, MessageCircleQuestion } from 'lucide-react'
import { type Schema, graphql } from '../../api/graphql.ts'
import { usePageQuery, useApiQuery } from '../../api/use-api-query.ts'
import { buttonClass } from '../../ui/controls/button.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { isPendingOrRunning } from '../../ui/jobs/job-state.ts'
import { ADVISED_ROLLBACK, AdvisedRollback } from '../../ui/jobs/promote/advised-rollback.tsx'
import { BrokLink, JobLink, formatJobName } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { NotFound, PageLayout, Section, Card } from '../../ui/layout/page.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import { STATE_LABELS } from '../../ui/record/labels.tsx'
import { StatusBanner } from '../../ui/display/status.tsx'
import { ActionList, QUESTION_CLASS, StatementList } from '../../ui/diagnosis/statements.tsx'
import { References } from '../../ui/record/reference.tsx'
import { arrangeStatements, type ArrangedStatements } from './arrange-statements.ts'
import { INVESTIGATION, type InvestigationData } from './investigation-query.ts'

const QUESTION = 'Should we roll it back?'

const ADVICE = graphql(
  'query RollbackAdvice($project: ID!, $question: String!, $job: ID!) { ask(project: $project, question: $question, about: $job) { ...AdvisedRollback about verdict { headline } } }',
  [ADVISED_ROLLBACK],
)

/** Brok's answer, which is about what is active today, however old the job. */
function RollbackAdvice({ job: { id, promptVersion } }: Pick<InvestigationData, 'job'>) {
  const read = useApiQuery(ADVICE, { project: useProject().id, question: QUESTION, job: id })
  return (
    <Card
      title="Whether to roll back"
      className="max-xl:order-first"
      aside={
        <BrokLink question={QUESTION} about={id}>
          See the reasoning
        </BrokLink>
      }
    >
      <QueryBoundary read={read}>
        {({ ask }) => (
          <>
            <p className="font-medium wrap-anywhere">{ask.verdict.headline}</p>
            <div className="flex flex-wrap items-center gap-3 empty:hidden">
              <AdvisedRollback {...ask} />
              {promptVersion && ask.about !== promptVersion.id && (
                <BrokLink question={QUESTION} about={promptVersion.id}>
                  Ask about the prompt
                </BrokLink>
              )}
            </div>
          </>
        )}
      </QueryBoundary>
    </Card>
  )
}

const EVENTS: Record<Schema<'InvestigationEventKind'>, string> = {
  DECISION: 'Decision',
  DATASET_CHANGE: 'Dataset or metrics changed',
  PRECEDENT: 'Precedent',
  LAST_GOOD_JOB: 'Last good job',
  JOB: 'This job',
  LATER_DECISION: 'Later decision',
}

const InvestigationTimeline = ({ events }: Pick<ArrangedStatements, 'events'>) => (
  <ol aria-label="Timeline" className="ml-1">
    {events.map(({ at, kind, text, references }, index) => (
      <li key={index} className="relative flex flex-col gap-1 border-l pb-4 pl-4 last:border-transparent last:pb-0">
        <span
          className={clsx(
            'absolute top-1.5 -left-[4.5px] size-2 rounded-full ring-4 ring-page',
            kind === 'JOB' ? 'bg-accent-fill' : 'bg-edge',
          )}
        />
        <div className="flex justify-between gap-3">
          <span className={clsx('font-medium', kind === 'JOB' && 'text-accent')}>{EVENTS[kind]}</span>
          <RelativeTime at={at} />
        </div>
        {text && <p className="wrap-anywhere">{text}</p>}
        <References references={references.slice(0, 1)} />
      </li>
    ))}
  </ol>
)

function InvestigationView(found: InvestigationData) {
  const { job, verdict, timeline, followUps } = found
  const { answers, memory, events } = arrangeStatements(found)
  return (
    <PageLayout
      title={`Investigation of ${formatJobName(job)}`}
      parent="Investigation"
      heading={formatJobName(job)}
      actions={
        <>
          <JobLink id={job.id} className={buttonClass()}>
            <FlaskConical /> Open the job
          </JobLink>
          <BrokLink about={job.id} className={buttonClass()}>
            <MessageCircleQuestion /> Ask Brok
          </BrokLink>
        </>
      }
    >
      <StatusBanner {...STATE_LABELS[verdict.state]}>{verdict.headline}</StatusBanner>
      <div className="grid items-start gap-x-8 gap-y-5 xl:grid-cols-[minmax(0,1fr)_21rem]">
        <div className="card @container min-w-0 divide-y">
          {answers.map(({ question, statements, actions }) => (
            <section key={question} className="grid gap-x-4 gap-y-1.5 px-4 py-3 @2xl:grid-cols-[10.5rem_minmax(0,1fr)]">
              <h2 className="font-semibold">{question}</h2>
              {actions.length > 0 ? (
                <ActionList label={question} actions={actions} />
              ) : (
                <StatementList label={question} statements={statements} />
              )}
            </section>
          ))}
        </div>
        <div className="flex min-w-0 flex-col gap-5 max-xl:contents">
          {verdict.state !== 'HEALTHY' && !isPendingOrRunning(job) && <RollbackAdvice job={job} />}
          <Section title="Follow up with Brok">
            <div className="flex flex-wrap gap-1.5">
              {followUps.map(({ question, about }) => (
                <BrokLink key={question} question={question} about={about ?? undefined} className={QUESTION_CLASS}>
                  {question}
                </BrokLink>
              ))}
            </div>
          </Section>
          <Section
            title="Timeline"
            aside={
              timeline.totalCount > events.length && (
                <span className="text-muted">
                  The first {events.length} of {formatCount(timeline.totalCount)}
                </span>
              )
            }
          >
            <InvestigationTimeline events={events} />
          </Section>
          {memory.length > 0 && (
            <Section title="Why its versions were chosen">
              <StatementList label="Memory" statements={memory} />
            </Section>
          )}
        </div>
      </div>
    </PageLayout>
  )
}

export function InvestigationPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/evaluations/$id/investigation' })
  const read = usePageQuery(
    INVESTIGATION,
    { id },
    { isLive: ({ investigation }) => investigation !== null && isPendingOrRunning(investigation.job) },
  )
  return (
    <QueryBoundary read={read}>
      {({ investigation }) =>
        investigation ? <InvestigationView {...investigation} /> : <NotFound what="evaluation" />
      }
    </QueryBoundary>
  )
}

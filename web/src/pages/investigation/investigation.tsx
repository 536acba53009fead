import { formatCount } from '@broks-forge/sdk/format'
import { useParams } from '@tanstack/react-router'
import { FlaskConical, MessageCircleQuestion } from 'lucide-react'
import { usePageQuery } from '../../api/use-api-query.ts'
import { buttonClass } from '../../ui/controls/button.tsx'
import { isPendingOrRunning } from '../../ui/jobs/job-state.ts'
import { BrokLink, JobLink, formatJobName } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { NotFound, PageLayout, Section } from '../../ui/layout/page.tsx'
import { STATE_LABELS } from '../../ui/record/labels.tsx'
import { StatusBanner } from '../../ui/display/status.tsx'
import { ActionList, QUESTION_CLASS, StatementList } from '../../ui/diagnosis/statements.tsx'
import { arrangeStatements } from './arrange-statements.ts'
import { INVESTIGATION, type InvestigationData } from './investigation-query.ts'
import { RollbackAdvice } from './rollback-advice.tsx'
import { InvestigationTimeline } from './timeline.tsx'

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

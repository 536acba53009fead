import { useParams } from '@tanstack/react-router'
import { FlaskConical, MessageCircleQuestion } from 'lucide-react'
import { usePageQuery } from '../../api/use-api-query.ts'
import { buttonClass } from '../../ui/controls/button.tsx'
import { ActionList, StatementList } from '../../ui/diagnosis/statements.tsx'
import { isPendingOrRunning } from '../../ui/jobs/job-state.ts'
import { NotFound, PageLayout } from '../../ui/layout/page.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { Tabs } from '../../ui/layout/tabs.tsx'
import { BrokLink, JobLink, formatJobName } from '../../ui/navigation/links.tsx'
import { INVESTIGATION, type InvestigationData } from './investigation-query.ts'
import { Summary } from './summary.tsx'
import { Timeline } from './timeline.tsx'

const Questions = ({ answers, actions }: InvestigationData) => (
  <div className="card @container min-w-0 divide-y">
    {answers.map(({ question, statements }) => (
      <section key={question} className="grid gap-x-4 gap-y-1.5 px-4 py-3 @2xl:grid-cols-[11.5rem_minmax(0,1fr)]">
        <h2 className="font-semibold">{question}</h2>
        {statements.some(({ text }) => text === actions[0]?.text) ? (
          <ActionList label={question} actions={actions} />
        ) : (
          <StatementList label={question} statements={statements} />
        )}
      </section>
    ))}
  </div>
)

function InvestigationView(found: InvestigationData) {
  const { job } = found
  return (
    <PageLayout
      narrow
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
      <Tabs
        tabs={[
          { key: 'cause', title: 'Cause', content: <Summary {...found} /> },
          { key: 'questions', title: 'Eight questions', content: <Questions {...found} /> },
          { key: 'timeline', title: 'Timeline', content: <Timeline {...found} /> },
        ]}
      />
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

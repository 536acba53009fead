import { count } from '@broks-forge/sdk/format'
import { useParams } from '@tanstack/react-router'
import { FlaskConical, MessageCircleQuestion } from 'lucide-react'
import { usePageRead } from '../../api/use-read.ts'
import { buttonClass } from '../../ui/button.tsx'
import { isActive } from '../../ui/jobs/job-state.ts'
import { BrokLink, JobLink, jobName } from '../../ui/links.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Missing, Page, Section } from '../../ui/page.tsx'
import { STATES } from '../../ui/record.tsx'
import { Verdict } from '../../ui/state.tsx'
import { Actions, QUESTION_CLASS, Statements } from '../../ui/statements.tsx'
import { arrange } from './arrange.ts'
import { INVESTIGATION, type Case } from './investigation-query.ts'
import { RollbackAdvice } from './rollback-advice.tsx'
import { Timeline } from './timeline.tsx'

function InvestigationView(found: Case) {
  const { job, verdict, timeline, followUps } = found
  const { answers, memory, events } = arrange(found)
  return (
    <Page
      title={`Investigation of ${jobName(job)}`}
      parent="Investigation"
      heading={jobName(job)}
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
      <Verdict {...STATES[verdict.state]}>{verdict.headline}</Verdict>
      <div className="grid items-start gap-x-8 gap-y-5 xl:grid-cols-[minmax(0,1fr)_21rem]">
        <div className="card @container min-w-0 divide-y">
          {answers.map(({ question, statements, actions }) => (
            <section key={question} className="grid gap-x-4 gap-y-1.5 px-4 py-3 @2xl:grid-cols-[10.5rem_minmax(0,1fr)]">
              <h2 className="font-semibold">{question}</h2>
              {actions.length > 0 ? (
                <Actions label={question} actions={actions} />
              ) : (
                <Statements label={question} statements={statements} />
              )}
            </section>
          ))}
        </div>
        <div className="flex min-w-0 flex-col gap-5 max-xl:contents">
          {verdict.state !== 'HEALTHY' && !isActive(job) && <RollbackAdvice job={job} />}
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
                  The first {events.length} of {count(timeline.totalCount)}
                </span>
              )
            }
          >
            <Timeline events={events} />
          </Section>
          {memory.length > 0 && (
            <Section title="Why its versions were chosen">
              <Statements label="Memory" statements={memory} />
            </Section>
          )}
        </div>
      </div>
    </Page>
  )
}

export function InvestigationPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/evaluations/$id/investigation' })
  const read = usePageRead(
    INVESTIGATION,
    { id },
    { isLive: ({ investigation }) => investigation !== null && isActive(investigation.job) },
  )
  return (
    <Loaded read={read}>
      {({ investigation }) =>
        investigation ? <InvestigationView {...investigation} /> : <Missing what="evaluation" />
      }
    </Loaded>
  )
}

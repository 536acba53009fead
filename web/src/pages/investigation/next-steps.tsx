import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { ActionList } from '../../ui/diagnosis/statements.tsx'
import { isPendingOrRunning } from '../../ui/jobs/job-state.ts'
import { ADVISED_ROLLBACK, AdvisedRollback } from '../../ui/jobs/promote/advised-rollback.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { BrokLink } from '../../ui/navigation/links.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import type { InvestigationData } from './investigation-query.ts'

const QUESTION = 'Should we roll it back?'

const ADVICE = graphql(
  'query RollbackAdvice($project: ID!, $question: String!, $job: ID!) { ask(project: $project, question: $question, about: $job) { ...AdvisedRollback about verdict { headline } steps { text } } }',
  [ADVISED_ROLLBACK],
)

/** Brok's headline may end with a step of its reasoning, which is behind a link here. */
function withoutSteps(headline: string, steps: { text: string }[]) {
  const step = steps.find(({ text }) => headline.endsWith(` ${text}`))
  return step ? headline.slice(0, -step.text.length - 1) : headline
}

/** The advice to roll back is Brok's, and is about what is active today, however old the job. It leads only if it is a yes. */
export function NextSteps({ job, verdict, actions }: InvestigationData) {
  const mayRollBack = verdict.state !== 'HEALTHY' && !isPendingOrRunning(job)
  const variables = { project: useProject().id, question: QUESTION, job: job.id }
  const read = useApiQuery(ADVICE, variables, { pause: !mayRollBack })
  const hasButton = (id: string) =>
    read.data ? read.data.ask.recommendations.some(({ target }) => target.id === id) : !read.error
  const links = actions.filter(({ target }) => target.kind !== 'VERSION' || !hasButton(target.id))
  if (!mayRollBack && links.length === 0) return null
  const offered = [...actions, ...(read.data?.ask.recommendations ?? [])]
  const advisesRollback = offered.some(({ target }) => target.kind === 'VERSION')
  const rollback = mayRollBack && (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
      <QueryBoundary read={read}>
        {({ ask }) => (
          <>
            <div className="min-w-0 flex-1 basis-72">
              <p className="font-medium wrap-anywhere">{withoutSteps(ask.verdict.headline, ask.steps)}</p>
              <p className="flex flex-wrap gap-x-3 gap-y-1 text-muted">
                This is about the versions that are live now.
                <BrokLink question={QUESTION} about={job.id}>
                  See the reasoning
                </BrokLink>
                {job.promptVersion && ask.about !== job.promptVersion.id && (
                  <BrokLink question={QUESTION} about={job.promptVersion.id}>
                    Ask about the prompt
                  </BrokLink>
                )}
              </p>
            </div>
            <AdvisedRollback {...ask} />
          </>
        )}
      </QueryBoundary>
    </div>
  )
  return (
    <Section title="What to do">
      <div className="card divide-y *:p-4">
        {advisesRollback && rollback}
        {links.length > 0 && <ActionList label="What to do" actions={links} />}
        {!advisesRollback && rollback}
      </div>
    </Section>
  )
}

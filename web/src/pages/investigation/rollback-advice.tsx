import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { ADVISED_ROLLBACK, AdvisedRollback } from '../../ui/jobs/promote/advised-rollback.tsx'
import { BrokLink } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { Card } from '../../ui/layout/page.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import type { InvestigationData } from './investigation-query.ts'

const QUESTION = 'Should we roll it back?'

const ADVICE = graphql(
  'query RollbackAdvice($project: ID!, $question: String!, $job: ID!) { ask(project: $project, question: $question, about: $job) { ...AdvisedRollback about verdict { headline } } }',
  [ADVISED_ROLLBACK],
)

/** Brok's answer, which is about what is active today, however old the job. */
export function RollbackAdvice({ job: { id, promptVersion } }: Pick<InvestigationData, 'job'>) {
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

import type { ReactNode } from 'react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { ADVISED_ROLLBACK, AdvisedRollback } from '../../ui/jobs/promote/advised-rollback.tsx'
import { STATE_LABELS } from '../../ui/record/labels.tsx'
import { Provenance } from '../../ui/record/provenance.tsx'
import { REFERENCE, ReferenceName } from '../../ui/record/reference.tsx'
import { StatusBanner } from '../../ui/display/status.tsx'
import { ACTION, ActionList, QUESTION_CLASS, STATEMENT, StatementList } from '../../ui/diagnosis/statements.tsx'
import type { BrokRequest } from './conversation.ts'

export const ANSWER = graphql(
  `
    fragment Answer on Answer {
      ...AdvisedRollback
      about
      understood
      verdict {
        state
        headline
      }
      confidence
      steps {
        ...Statement
      }
      impact {
        ...Statement
      }
      recommendations {
        ...Action
      }
      followUps {
        question
        about
        subject {
          ...CitedReference
        }
      }
    }
  `,
  [STATEMENT, ACTION, REFERENCE, ADVISED_ROLLBACK],
)

type Props = FragmentOf<typeof ANSWER> & { send(request: BrokRequest): void }

const Part = ({ title, children }: { title: string; children: ReactNode }) => (
  <div className="grid gap-x-4 gap-y-1.5 px-4 py-3 md:grid-cols-[5rem_minmax(0,1fr)]">
    <h3 className="text-xs leading-5 font-medium text-muted">{title}</h3>
    {children}
  </div>
)

/** When Brok asks which subject is meant, it offers one question with several subjects. */
const asksForSubject = ({ followUps }: Props) =>
  followUps.length > 1 && new Set(followUps.map(({ question }) => question)).size === 1

function FollowUps(answer: Props) {
  const { followUps, intent, send } = answer
  const isChoice = asksForSubject(answer)
  return (
    <div role="group" aria-label={isChoice ? 'Choices' : 'Follow-ups'} className="flex flex-wrap gap-1.5 empty:hidden">
      {intent === 'UNKNOWN' && <p className="w-full text-xs text-muted">The nearest questions</p>}
      {followUps.map(({ question, about, subject }) => (
        <button
          key={`${question} ${about}`}
          type="button"
          className={QUESTION_CLASS}
          onClick={() => send({ question, about, lastIntent: intent })}
        >
          {isChoice && subject ? <ReferenceName {...subject} /> : question}
        </button>
      ))}
    </div>
  )
}

export function AnswerView(answer: Props) {
  const { understood, verdict, confidence, steps, impact, recommendations } = answer
  return (
    <>
      {understood && <p className="text-muted wrap-anywhere">{understood}</p>}
      <StatusBanner {...STATE_LABELS[verdict.state]} action={<AdvisedRollback {...answer} />}>
        {verdict.headline} <Provenance confidence={confidence} />
      </StatusBanner>
      <div className="card divide-y empty:hidden">
        {steps.length > 0 && (
          <Part title="Reasoning">
            <StatementList label="Reasoning" statements={steps} />
          </Part>
        )}
        {impact.length > 0 && (
          <Part title="Impact">
            <StatementList label="Impact" statements={impact} />
          </Part>
        )}
        {recommendations.length > 0 && (
          <Part title="What to do">
            <ActionList label="Recommendations" actions={recommendations} />
          </Part>
        )}
      </div>
      <FollowUps {...answer} />
    </>
  )
}

// The parts that an investigation and an answer of Brok's are made of.
import { Link } from '@tanstack/react-router'
import { ArrowRight } from 'lucide-react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { BasisBadges } from '../record/labels.tsx'
import { REFERENCE, References } from '../record/reference.tsx'

export const STATEMENT = graphql('fragment Statement on Statement { text basis references { ...CitedReference } }', [
  REFERENCE,
])

export const ACTION = graphql('fragment Action on Action { text path }')

export type StatementData = FragmentOf<typeof STATEMENT>
type ListedStatement = StatementData & { lead?: string }
export type ActionData = FragmentOf<typeof ACTION>

/** For what nearly every statement of a list rests on, and is linked elsewhere. */
export const withoutReference = (statement: StatementData, id: string | null): StatementData => ({
  ...statement,
  references: statement.references.filter((reference) => reference.id !== id),
})

export const StatementList = ({ label, statements }: { label: string; statements: ListedStatement[] }) => (
  <ol aria-label={label} className="flex min-w-0 flex-col gap-2.5">
    {statements.map(({ lead, text, basis, references }, index) => (
      <li key={index} className="flex items-start justify-between gap-3">
        <div className="flex min-w-0 flex-col gap-1">
          <p className="wrap-anywhere">
            {lead && <strong className="font-semibold">{lead}. </strong>}
            {text}
          </p>
          <References references={references} />
        </div>
        <BasisBadges basis={basis} />
      </li>
    ))}
  </ol>
)

function ActionLink({ text, path }: ActionData) {
  const { pathname, searchParams } = new URL(path, location.origin)
  return (
    <Link
      to={pathname}
      search={Object.fromEntries(searchParams)}
      className="link flex w-fit items-start gap-1.5 wrap-anywhere"
    >
      <ArrowRight className="mt-0.5" />
      {text}
    </Link>
  )
}

export const ActionList = ({ label, actions }: { label: string; actions: ActionData[] }) => (
  <ul aria-label={label} className="flex min-w-0 flex-col gap-1.5">
    {actions.map((action, index) => (
      <li key={index}>
        <ActionLink {...action} />
      </li>
    ))}
  </ul>
)

/** For a question that is offered, be it a button or a link. */
export const QUESTION_CLASS =
  'inline-flex min-h-7 max-w-full items-center gap-1.5 rounded-full border border-edge bg-raised px-3 text-left hover:bg-hover'

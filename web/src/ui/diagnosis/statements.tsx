// The parts that an investigation and an answer of Brok's are made of.
import { Link } from '@tanstack/react-router'
import { ArrowRight } from 'lucide-react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { Provenance } from '../record/provenance.tsx'
import { REFERENCE } from '../record/reference.tsx'

export const STATEMENT = graphql('fragment Statement on Statement { text basis references { ...CitedReference } }', [
  REFERENCE,
])

export const ACTION = graphql('fragment Action on Action { text path }')

export type StatementData = FragmentOf<typeof STATEMENT>
export type ActionData = FragmentOf<typeof ACTION>

export const StatementText = ({ text, ...provenance }: StatementData) => (
  <p className="wrap-anywhere">
    {text} <Provenance {...provenance} />
  </p>
)

export const StatementList = ({ label, statements }: { label: string; statements: StatementData[] }) => (
  <ol aria-label={label} className="flex min-w-0 flex-col gap-2">
    {statements.map((statement, index) => (
      <li key={index}>
        <StatementText {...statement} />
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

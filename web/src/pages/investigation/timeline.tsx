import clsx from 'clsx'
import type { Schema } from '../../api/graphql.ts'
import { References } from '../../ui/record/reference.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import type { ArrangedStatements } from './arrange-statements.ts'

const EVENTS: Record<Schema<'InvestigationEventKind'>, string> = {
  DECISION: 'Decision',
  DATASET_CHANGE: 'Dataset or metrics changed',
  PRECEDENT: 'Precedent',
  LAST_GOOD_JOB: 'Last good job',
  JOB: 'This job',
  LATER_DECISION: 'Later decision',
}

export const InvestigationTimeline = ({ events }: Pick<ArrangedStatements, 'events'>) => (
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

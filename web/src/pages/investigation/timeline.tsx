import { formatCount } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import type { Schema } from '../../api/graphql.ts'
import { StatementList, StatementText } from '../../ui/diagnosis/statements.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { Section } from '../../ui/layout/page.tsx'
import type { InvestigationData } from './investigation-query.ts'

const EVENTS: Record<Schema<'InvestigationEventKind'>, string> = {
  DECISION: 'Decision',
  DATASET_CHANGE: 'Dataset or metrics changed',
  PRECEDENT: 'Precedent',
  LAST_GOOD_JOB: 'Last good job',
  JOB: 'This job',
  LATER_DECISION: 'Later decision',
}

export function Timeline({ timeline: { nodes, totalCount }, memory }: InvestigationData) {
  const older = memory.filter(({ text }) => !nodes.some(({ statement }) => statement.text === text))
  return (
    <>
      <ol aria-label="Timeline" className="ml-1">
        {nodes.map(({ at, kind, statement }, index) => (
          <li key={index} className="relative flex flex-col gap-1 border-l pb-4 pl-4 last:border-transparent last:pb-0">
            <span
              className={clsx(
                'absolute top-1.5 -left-[4.5px] size-2 rounded-full ring-4 ring-page',
                kind === 'JOB' ? 'bg-accent-fill' : 'bg-edge',
              )}
            />
            <div className="flex gap-3">
              <span className={clsx('font-medium', kind === 'JOB' && 'text-accent')}>{EVENTS[kind]}</span>
              <RelativeTime at={at} />
            </div>
            <StatementText {...statement} />
          </li>
        ))}
      </ol>
      {totalCount > nodes.length && (
        <p className="text-muted">
          The first {nodes.length} of {formatCount(totalCount)}
        </p>
      )}
      {older.length > 0 && (
        <Section title="Why its versions were chosen">
          <StatementList label="Reasons" statements={older} />
        </Section>
      )}
    </>
  )
}

import type { ReactNode } from 'react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { DECISION, DecisionNote } from './decision.tsx'
import { FIELD_CHANGE, FieldChanges } from '../artifacts/field-diff.tsx'
import { humanizeName } from '../display/format.ts'
import { OpenLink } from '../navigation/links.tsx'
import { Rationale } from './labels.tsx'

export const CHANGE = graphql(
  `
    fragment ExplainedChange on ExplainedChange {
      pin
      before
      after
      rationale
      fields {
        ...FieldChange
      }
      version {
        id
      }
      decision {
        ...DecisionNote
      }
    }
  `,
  [DECISION, FIELD_CHANGE],
)

type Change = FragmentOf<typeof CHANGE>

/** A pinned input that differs between two jobs, with its diff and the decision behind it. `children` replaces the diff. */
export function ExplainedChange({ children, ...change }: Change & { children?: ReactNode }) {
  const { pin, before, after, version, decision, rationale } = change
  // The heading has an agent's label.
  const fields = change.fields.filter(({ path }) => pin !== 'AGENT' || path !== 'label')
  return (
    <section aria-label={humanizeName(pin)} className="card flex flex-col gap-3 p-4">
      <h3 className="wrap-anywhere">
        <span className="mr-2 font-semibold">{humanizeName(pin)}</span>{' '}
        {before !== after && (
          <>
            <span className="text-muted">{before ?? 'none'} →</span>{' '}
            {version ? <OpenLink id={version.id}>{after}</OpenLink> : (after ?? 'none')}
          </>
        )}
      </h3>
      {children ?? <FieldChanges fields={fields} />}
      {fields.length === 0 && (
        <p className="text-muted">Only its label differs. Forge cannot see what changed inside the build.</p>
      )}
      {decision ? (
        <DecisionNote {...decision} rationale={rationale} />
      ) : (
        version && (
          <div className="flex flex-col gap-2">
            <p className="text-muted">This version was never made active.{rationale && ' Its notes say:'}</p>
            {rationale && <Rationale text={rationale} />}
          </div>
        )
      )}
    </section>
  )
}

export function ExplainedChanges({ changes }: { changes: Change[] }) {
  if (changes.length === 0) return <p className="text-muted">Nothing that the two jobs pinned.</p>
  return changes.map((change) => <ExplainedChange key={change.pin} {...change} />)
}

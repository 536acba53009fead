import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { DECISION, DecisionNote } from '../../ui/record/decision.tsx'
import { FIELD_CHANGE, FieldChanges } from '../../ui/artifacts/field-diff.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { Rationale } from '../../ui/record/labels.tsx'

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

/** The pinned inputs that differ between two jobs, each with its diff and the decision behind it. */
export function ExplainedChanges({ changes }: { changes: FragmentOf<typeof CHANGE>[] }) {
  if (changes.length === 0) return <p className="text-muted">Nothing that the two jobs pinned.</p>
  return changes.map(({ pin, before, after, fields, version, decision, rationale }) => (
    <section key={pin} aria-label={humanizeName(pin)} className="card flex flex-col gap-3 p-4">
      <h3 className="wrap-anywhere">
        <span className="mr-2 font-semibold">{humanizeName(pin)}</span>{' '}
        {before !== after && (
          <>
            <span className="text-muted">{before ?? 'none'} →</span>{' '}
            {version ? <OpenLink id={version.id}>{after}</OpenLink> : (after ?? 'none')}
          </>
        )}
      </h3>
      {decision ? (
        <DecisionNote {...decision} rationale={rationale} />
      ) : (
        version && (
          <div className="flex flex-col gap-2">
            <p className="text-muted">
              No decision: this version was never made active.{rationale && ' Its notes say:'}
            </p>
            {rationale && <Rationale text={rationale} />}
          </div>
        )
      )}
      <FieldChanges fields={fields} />
    </section>
  ))
}

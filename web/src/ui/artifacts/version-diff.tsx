import { pluralize } from '@broks-forge/sdk/format'
import { useState } from 'react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { InlineDiff, FIELD_CHANGE, FieldChanges } from './field-diff.tsx'
import { humanizeName } from '../display/format.ts'
import { OpenLink } from '../navigation/links.tsx'
import { QueryBoundary } from '../layout/query-boundary.tsx'
import { Pager } from '../controls/pager.tsx'
import { DataTable, type TableColumn } from '../display/table.tsx'
import { summarizeMessage } from '../display/message.tsx'

const SIDE = graphql(`
  fragment ItemSide on DatasetItem {
    id
    input(maxLength: 200)
    expected(maxLength: 200)
    turns {
      checks {
        yaml
      }
    }
    checks {
      yaml
    }
  }
`)

const DIFF = graphql(
  `
    query VersionDiff($from: ID!, $to: ID!, $after: String) {
      versionDiff(from: $from, to: $to) {
        from {
          number
        }
        fields {
          ...FieldChange
        }
        items(after: $after) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            kind
            before {
              ...ItemSide
            }
            after {
              ...ItemSide
            }
          }
        }
      }
    }
  `,
  [SIDE, FIELD_CHANGE],
)

type Diff = ResultOf<typeof DIFF>['versionDiff']

type Change = NonNullable<Diff['items']>['nodes'][number]

const listChecks = (item: Change['before']) => [
  ...(item?.turns ?? []).flatMap(({ checks }, index) => checks.map(({ yaml }) => `Turn ${index + 1}: ${yaml}`)),
  ...(item?.checks ?? []).map(({ yaml }) => yaml),
]

/** Without those that both have, which would push the change out of sight. */
function formatOwnChecks(item: Change['before'], other: Change['before']) {
  const shared = new Set(listChecks(other))
  return (
    item &&
    listChecks(item)
      .filter((check) => !shared.has(check))
      .join(' ')
  )
}

const hasChangedChecks = ({ before, after }: Change) => formatOwnChecks(before, after) || formatOwnChecks(after, before)

const CHECKS_COLUMN: TableColumn<Change> = {
  title: 'Checks',
  fit: 'text',
  cell: ({ before, after }) => (
    <InlineDiff before={formatOwnChecks(before, after)} after={formatOwnChecks(after, before)} />
  ),
}

function InputChange({ before, after }: Record<'before' | 'after', string | null | undefined>) {
  const [was, is] = [summarizeMessage(before), summarizeMessage(after)]
  return (
    <>
      {was === is && before !== after && <span className="mr-2 font-semibold">A file changed.</span>}
      <InlineDiff before={was} after={is} />
    </>
  )
}

const ItemChanges = ({ items }: { items: NonNullable<Diff['items']> }) => (
  <DataTable
    label="Changed items"
    rows={items.nodes}
    keyOf={({ before, after }) => (after ?? before)?.id ?? ''}
    columns={[
      {
        title: 'Change',
        cell: ({ kind, before, after }) => (
          <OpenLink id={(after ?? before)?.id ?? ''} className="row-link font-medium">
            {humanizeName(kind)}
          </OpenLink>
        ),
      },
      {
        title: 'Input',
        fit: 'text',
        cell: ({ before, after }) => <InputChange before={before?.input} after={after?.input} />,
      },
      {
        title: 'Expected',
        cell: ({ before, after }) => (
          <div className="max-w-72 truncate">
            <InlineDiff before={before?.expected} after={after?.expected} />
          </div>
        ),
      },
      ...(items.nodes.some(hasChangedChecks) ? [CHECKS_COLUMN] : []),
    ]}
  />
)

function countFieldChanges(fields: Diff['fields']) {
  const moved = fields.filter(({ isMove }) => isMove).length
  const changed = fields.length - moved
  return [moved && `${pluralize(moved, 'metric')} moved`, changed && `${pluralize(changed, 'field')} changed`]
    .filter(Boolean)
    .join(' and ')
}

export function VersionDiffView({ from, to }: { from: string; to: string }) {
  // The cursor in the address belongs to the page around the diff.
  const [after, setAfter] = useState<string>()
  return (
    <QueryBoundary read={useApiQuery(DIFF, { from, to, after })}>
      {({ versionDiff: { fields, items, from: earlier } }) => {
        const changed = items ? items.totalCount : fields.length
        if (changed === 0)
          return (
            <p className="text-muted">
              No {items ? 'item' : 'field'} differs from v{earlier.number}.
            </p>
          )
        return (
          <>
            <p className="text-muted">
              {items ? `${pluralize(changed, 'item')} changed` : countFieldChanges(fields)} from v{earlier.number}.
            </p>
            {items ? <ItemChanges items={items} /> : <FieldChanges fields={fields} />}
            {items && <Pager list={items} after={after} onPage={setAfter} />}
          </>
        )
      }}
    </QueryBoundary>
  )
}

import { Equal } from 'lucide-react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { plural, words } from '../../ui/format.ts'
import { OpenLink } from '../../ui/links.tsx'
import { Empty, Loaded } from '../../ui/page.tsx'
import { Pager, Table } from '../../ui/table.tsx'
import { TextBlock } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'

const SIDE = graphql(`
  fragment ItemSide on DatasetItem {
    id
    input(maxLength: 200)
    expected(maxLength: 200)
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
          path
          before
          after
          words {
            kind
            text
          }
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
  [SIDE],
)

type Diff = ResultOf<typeof DIFF>['versionDiff']

// Struck through and bold, so that the change does not rest on colour alone.
const Removed = ({ text }: { text: string | null | undefined }) =>
  text && <del className="rounded-xs bg-bad-soft text-bad">{text}</del>
const Added = ({ text }: { text: string | null | undefined }) =>
  text && <ins className="rounded-xs bg-good-soft font-semibold text-good no-underline">{text}</ins>

function Change({ before, after }: Record<'before' | 'after', string | null | undefined>) {
  return before === after ? (
    before
  ) : (
    <>
      <Removed text={before} /> <Added text={after} />
    </>
  )
}

const ItemChanges = ({ items }: { items: NonNullable<Diff['items']> }) => (
  <>
    <Table
      label="Changed items"
      rows={items.nodes}
      keyOf={({ before, after }) => (after ?? before)?.id ?? ''}
      columns={[
        {
          title: 'Change',
          cell: ({ kind, before, after }) => (
            <OpenLink id={(after ?? before)?.id ?? ''} className="row-link font-medium">
              {words(kind)}
            </OpenLink>
          ),
        },
        {
          title: 'Input',
          fit: 'text',
          cell: ({ before, after }) => <Change before={before?.input} after={after?.input} />,
        },
        {
          title: 'Expected',
          cell: ({ before, after }) => (
            <div className="max-w-72 truncate">
              <Change before={before?.expected} after={after?.expected} />
            </div>
          ),
        },
      ]}
    />
    <Pager list={items} />
  </>
)

export function VersionDiff({ from, to }: { from: string; to: string }) {
  const [{ after }] = useUrlState()
  return (
    <Loaded read={useRead(DIFF, { from, to, after })}>
      {({ versionDiff: { fields, items, from: earlier } }) => {
        const changed = items ? items.totalCount : fields.length
        if (changed === 0)
          return (
            <Empty icon={Equal} title={`No ${items ? 'item' : 'field'} differs from v${earlier.number}`}>
              Choose another version to compare with.
            </Empty>
          )
        return (
          <>
            <p className="text-muted">
              {plural(changed, items ? 'item' : 'field')} changed from v{earlier.number}.
            </p>
            {items ? (
              <ItemChanges items={items} />
            ) : (
              fields.map((field) => (
                <TextBlock key={field.path} label={field.path} mono>
                  {/* A short value reads better whole than in pieces. */}
                  {`${field.before}${field.after}`.length < 40 ? (
                    <Change before={field.before} after={field.after} />
                  ) : (
                    field.words.map(({ kind, text }, index) =>
                      kind === 'SAME' ? (
                        text
                      ) : kind === 'ADDED' ? (
                        <Added key={index} text={text} />
                      ) : (
                        <Removed key={index} text={text} />
                      ),
                    )
                  )}
                </TextBlock>
              ))
            )}
          </>
        )
      }}
    </Loaded>
  )
}

import { Link } from '@tanstack/react-router'
import { SearchX } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { count, plural } from '../../ui/format.ts'
import { Empty, Loaded } from '../../ui/page.tsx'
import { SidePanel } from '../../ui/side-panel.tsx'
import { Pager, SearchBox, Table } from '../../ui/table.tsx'
import { Facts, Id, TextBlock } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import type { VersionOf } from './version-query.ts'

const ITEMS = graphql(`
  query Items($id: ID!, $search: String, $after: String) {
    node(id: $id) {
      ... on DatasetVersion {
        items(search: $search, after: $after) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            id
            sequence
            input(maxLength: 200)
            expected(maxLength: 200)
            columns {
              name
              value(maxLength: 100)
            }
          }
        }
      }
    }
  }
`)

const STATISTICS = graphql(`
  query DatasetStatistics($id: ID!) {
    node(id: $id) {
      ... on DatasetVersion {
        statistics {
          duplicateCount
          meanInputLength
        }
      }
    }
  }
`)

const ITEM = graphql(`
  query Item($id: ID!) {
    node(id: $id) {
      ... on DatasetItem {
        id
        sequence
        input
        expected
        columns {
          name
          value
        }
      }
    }
  }
`)

const COLUMNS_SHOWN = 2

function ItemPanel({ id, close }: { id: string; close(): void }) {
  const read = useRead(ITEM, { id })
  const item = read.data?.node && 'sequence' in read.data.node ? read.data.node : undefined
  return (
    <SidePanel label="Item" title={`Item ${item?.sequence ?? ''}`} close={close}>
      <Loaded read={read}>
        {() =>
          item ? (
            <>
              {item.input !== null && <TextBlock label="Input">{item.input}</TextBlock>}
              {item.expected !== null && <TextBlock label="Expected">{item.expected}</TextBlock>}
              <Facts
                rows={[
                  ...item.columns.map(({ name, value }): [string, string] => [name, value]),
                  ['Item id', <Id key="id" id={item.id} />],
                ]}
              />
            </>
          ) : (
            <p className="text-muted">There is no such item.</p>
          )
        }
      </Loaded>
    </SidePanel>
  )
}

/** Asked for apart, since counting duplicates reads every item. */
function Statistics({ version }: { version: VersionOf<'DatasetVersion'> }) {
  const node = useRead(STATISTICS, { id: version.id }).data?.node
  const statistics = node && 'statistics' in node ? node.statistics : undefined
  const parts = [
    plural(version.itemCount, 'item'),
    `${version.expectedCount === version.itemCount ? 'all' : count(version.expectedCount)} with an expected value`,
    statistics && plural(statistics.duplicateCount, 'duplicate'),
    statistics?.meanInputLength != null &&
      `inputs average ${plural(Math.round(statistics.meanInputLength), 'character')}`,
  ]
  return <p className="text-muted">{parts.filter(Boolean).join(' · ')}</p>
}

export function Items({ version }: { version: VersionOf<'DatasetVersion'> }) {
  const [{ q, after, item }, change] = useUrlState()
  return (
    <>
      <div className="flex flex-wrap items-center justify-between gap-2">
        <Statistics version={version} />
        <SearchBox label="Search items" />
      </div>
      <Loaded read={useRead(ITEMS, { id: version.id, search: q, after })}>
        {({ node }) => {
          if (!node || !('items' in node) || node.items.totalCount === 0)
            return (
              <Empty icon={SearchX} title="No item matches">
                Clear the search to see them all.
              </Empty>
            )
          type Row = (typeof node.items.nodes)[number]
          return (
            <>
              <Table<Row>
                label="Items"
                rows={node.items.nodes}
                keyOf={({ id }) => id}
                columns={[
                  {
                    title: '#',
                    fit: 'number',
                    cell: ({ id, sequence }) => (
                      <Link
                        to="."
                        search={(before) => ({ ...before, item: id })}
                        resetScroll={false}
                        aria-label={`Open item ${sequence}`}
                        className="row-link text-muted"
                      >
                        {sequence}
                      </Link>
                    ),
                  },
                  {
                    title: version.inputColumn ? `Input (${version.inputColumn})` : 'Input',
                    fit: 'text',
                    cell: (row) => row.input,
                  },
                  {
                    title: version.expectedColumn ? `Expected (${version.expectedColumn})` : 'Expected',
                    cell: (row) => <div className="max-w-48 truncate xl:max-w-72">{row.expected}</div>,
                  },
                  ...version.columns.slice(0, COLUMNS_SHOWN).map(({ name }) => ({
                    title: name,
                    optional: true,
                    cell: (row: Row) => (
                      <div className="max-w-36 truncate text-muted">
                        {row.columns.find((cell) => cell.name === name)?.value}
                      </div>
                    ),
                  })),
                ]}
              />
              <Pager list={node.items} />
            </>
          )
        }}
      </Loaded>
      {item && <ItemPanel id={item} close={() => change({ item: undefined, after })} />}
    </>
  )
}

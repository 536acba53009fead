import { formatCount, pluralize } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import { Download, SearchX } from 'lucide-react'
import { downloadFile } from '../../../api/files.ts'
import { graphql } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { ActionButton } from '../../../ui/controls/button.tsx'
import { SearchBox } from '../../../ui/controls/filters.tsx'
import { ItemHistorySelect } from '../../../ui/record/item-history-select.tsx'
import { buildItemColumns } from '../../../ui/artifacts/item-columns.tsx'
import { QueryBoundary } from '../../../ui/layout/query-boundary.tsx'
import { EmptyState } from '../../../ui/layout/page.tsx'
import { SidePanel } from '../../../ui/overlays/side-panel.tsx'
import { PagedTable } from '../../../ui/display/table.tsx'
import { DescriptionList, CopyableId, TextBlock } from '../../../ui/display/text.tsx'
import { useUrlState } from '../../../ui/navigation/url-state.ts'
import { useProject } from '../../../ui/navigation/workspace.ts'
import { AddItem, EditItem, RemoveItem } from './item-editor.tsx'
import { WHOLE_ITEM } from './edit-target.tsx'
import { ItemChecks, ItemRequest } from './scenario.tsx'
import type { VersionOfType } from '../version-query.ts'

const ITEMS = graphql(`
  query Items($id: ID!, $search: String, $after: String) {
    node(id: $id) {
      ... on DatasetVersion {
        id
        number
        dataset {
          status
          deletedAt
        }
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

const ITEM = graphql(
  `
    query Item($id: ID!) {
      node(id: $id) {
        ... on DatasetItem {
          ...WholeItem
          version {
            id
            artifact {
              id
            }
          }
        }
      }
    }
  `,
  [WHOLE_ITEM],
)

/** `editable` is the version on the page, if the viewer may edit it. */
function ItemPanel({
  id,
  editable,
  close,
}: {
  id: string
  editable: VersionOfType<'DatasetVersion'> | undefined
  close(): void
}) {
  const read = useApiQuery(ITEM, { id })
  const item = read.data?.node && 'sequence' in read.data.node ? read.data.node : undefined
  return (
    <SidePanel label="Item" title={`Item ${item?.sequence ?? ''}`} close={close}>
      <QueryBoundary read={read}>
        {() =>
          item ? (
            <>
              <ItemRequest {...item} />
              {item.expected !== null && <TextBlock label="Expected">{item.expected}</TextBlock>}
              <ItemChecks checks={item.checks} />
              <DescriptionList
                rows={[
                  ...item.columns.map(({ name, value }): [string, string] => [name, value]),
                  ['Item id', <CopyableId key="id" id={item.id} />],
                ]}
              />
              <div className="card flex flex-wrap items-center justify-between gap-2 px-3 py-2">
                <span className="font-medium">See this item's history</span>
                <ItemHistorySelect item={item.id} dataset={item.version.artifact.id} />
              </div>
              {editable?.id === item.version.id && (
                <div className="flex gap-2">
                  <EditItem version={editable} item={item} />
                  <RemoveItem version={editable} item={item} />
                </div>
              )}
            </>
          ) : (
            <p className="text-muted">There is no such item.</p>
          )
        }
      </QueryBoundary>
    </SidePanel>
  )
}

/** It has its own query, since counting duplicates reads every item. */
function Statistics({ version }: { version: VersionOfType<'DatasetVersion'> }) {
  const node = useApiQuery(STATISTICS, { id: version.id }).data?.node
  const statistics = node && 'statistics' in node ? node.statistics : undefined
  const { turns, goal } = version.roles
  const parts = [
    pluralize(version.itemCount, 'item'),
    turns && `${formatCount(turns.count)} with turns`,
    goal && `${formatCount(goal.count)} with a goal`,
    version.checkedCount > 0 && `${formatCount(version.checkedCount)} with checks`,
    `${version.expectedCount === version.itemCount ? 'all' : formatCount(version.expectedCount)} with an expected value`,
    version.hiddenRows > 0 && `${formatCount(version.hiddenRows)} from rows that the workbook hides`,
    statistics && pluralize(statistics.duplicateCount, 'duplicate'),
    statistics?.meanInputLength != null &&
      `inputs average ${pluralize(Math.round(statistics.meanInputLength), 'character')}`,
  ]
  return <p className="text-muted">{parts.filter(Boolean).join(' · ')}</p>
}

const EXPORTS = { jsonl: 'JSONL', csv: 'CSV', yaml: 'YAML' }

export function DatasetItems({ version }: { version: VersionOfType<'DatasetVersion'> }) {
  const [{ q, after, item }, change] = useUrlState()
  const { canEdit } = useProject()
  const read = useApiQuery(ITEMS, { id: version.id, search: q, after })
  const dataset = read.data?.node && 'dataset' in read.data.node ? read.data.node.dataset : undefined
  const isEditable = canEdit && version.isActive && dataset?.status === 'ACTIVE' && !dataset.deletedAt
  return (
    <>
      <div className="flex flex-col gap-2">
        <Statistics version={version} />
        <div className="flex flex-wrap items-center gap-2">
          <div className="mr-auto">
            <SearchBox label="Search items" />
          </div>
          {Object.entries(EXPORTS).map(([format, title]) => (
            <ActionButton
              key={format}
              icon={Download}
              aria-label={`Export ${title}`}
              action={() =>
                downloadFile(
                  `/exports/${version.id}?format=${format}`,
                  `${version.artifact.name}-v${version.number}.${format}`,
                )
              }
            >
              {title}
            </ActionButton>
          ))}
          {isEditable && <AddItem version={version} />}
        </div>
      </div>
      <QueryBoundary read={read}>
        {({ node }) => {
          if (!node || !('items' in node) || node.items.totalCount === 0)
            return (
              <EmptyState icon={SearchX} title="No item matches">
                Clear the search to see them all.
              </EmptyState>
            )
          type Row = (typeof node.items.nodes)[number]
          return (
            <PagedTable<Row>
              label="Items"
              list={node.items}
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
                ...buildItemColumns(
                  { ...version, hasConversations: Boolean(version.roles.turns ?? version.roles.goal) },
                  version.columns.map(({ name }) => name),
                ),
                ...(isEditable
                  ? [
                      {
                        title: 'Actions',
                        fit: 'actions' as const,
                        // Not `version`, which is already the next one while these rows are still on screen.
                        cell: (row: Row) => <RemoveItem version={node} item={row} inRow />,
                      },
                    ]
                  : []),
              ]}
            />
          )
        }}
      </QueryBoundary>
      {item && (
        <ItemPanel
          id={item}
          editable={isEditable ? version : undefined}
          close={() => change({ item: undefined, after })}
        />
      )}
    </>
  )
}

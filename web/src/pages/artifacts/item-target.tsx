// Which item of which version an edit is for. It is what was on screen, until the user moves it to a later version.
import { useState } from 'react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { Facts } from '../../ui/text.tsx'

export const WHOLE_ITEM = graphql(`
  fragment WholeItem on DatasetItem {
    id
    sequence
    input
    inputIsJson
    expected
    expectedIsJson
    columns {
      name
      value
      isJson
    }
  }
`)

const LATEST = graphql(
  `
    query LatestItem($version: ID!, $item: ID!) {
      node(id: $version) {
        ... on DatasetVersion {
          dataset {
            activeVersion {
              id
              number
              matchingItem(id: $item) {
                ...WholeItem
              }
            }
          }
        }
      }
    }
  `,
  [WHOLE_ITEM],
)

export type Item = FragmentOf<typeof WHOLE_ITEM>

export interface ShownItem extends Pick<Item, 'id' | 'sequence' | 'input' | 'expected'> {
  columns: { name: string; value: string }[]
}

export interface Target {
  version: { id: string; number: number }
  item?: ShownItem | undefined
}

/** `latest` is given while another version than the target's is active, with the same item if it still has it. */
export function useTarget(opened: Target) {
  const [target, setTarget] = useState(opened)
  const node = useRead(LATEST, { version: opened.version.id, item: opened.item?.id ?? '' }).data?.node
  const active = node && 'dataset' in node ? node.dataset.activeVersion : undefined
  const latest: Target | undefined =
    active && active.id !== target.version.id ? { version: active, item: active.matchingItem ?? undefined } : undefined
  return { target, latest, setTarget }
}

export const ItemFacts = ({ version, item }: { version: Target['version']; item: ShownItem }) => (
  <div
    role="group"
    aria-label={`Item ${item.sequence} of v${version.number}`}
    tabIndex={0}
    className="card max-h-56 overflow-y-auto px-3 py-2"
  >
    <p className="mb-1 text-xs font-medium text-muted">
      Item {item.sequence} of v{version.number}
    </p>
    <Facts
      rows={[
        ['Input', item.input],
        ['Expected', item.expected],
        ...item.columns.map(({ name, value }): [string, string] => [name, value]),
      ]}
    />
  </div>
)

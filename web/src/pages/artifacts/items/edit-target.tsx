// Which item of which version an edit is for. It is what was on screen, until the user moves it to a later version.
import { useState } from 'react'
import { graphql, type FragmentOf } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { DescriptionList } from '../../../ui/display/text.tsx'
import { summarizeMessage } from '../../../ui/display/message.tsx'

export const WHOLE_ITEM = graphql(`
  fragment WholeItem on DatasetItem {
    id
    sequence
    input
    inputIsJson
    expected
    expectedIsJson
    goal
    turns {
      user
      userIsJson
      checks {
        name
        json
        yaml
      }
    }
    checks {
      name
      json
      yaml
    }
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

export type EditableItem = FragmentOf<typeof WHOLE_ITEM>

export interface ItemSummary extends Pick<EditableItem, 'id' | 'sequence' | 'input' | 'expected'> {
  columns: { name: string; value: string }[]
}

export interface EditTarget {
  version: { id: string; number: number }
  item?: ItemSummary | undefined
}

/** `latest` is given while another version than the target's is active, with the same item if it still has it. */
export function useEditTarget(opened: EditTarget) {
  const [target, setTarget] = useState(opened)
  const node = useApiQuery(LATEST, { version: opened.version.id, item: opened.item?.id ?? '' }).data?.node
  const active = node && 'dataset' in node ? node.dataset.activeVersion : undefined
  const latest: EditTarget | undefined =
    active && active.id !== target.version.id ? { version: active, item: active.matchingItem ?? undefined } : undefined
  return { target, latest, setTarget }
}

export const ItemFacts = ({ version, item }: { version: EditTarget['version']; item: ItemSummary }) => (
  <div
    role="group"
    aria-label={`Item ${item.sequence} of v${version.number}`}
    tabIndex={0}
    className="card max-h-56 overflow-y-auto px-3 py-2"
  >
    <p className="mb-1 text-xs font-medium text-muted">
      Item {item.sequence} of v{version.number}
    </p>
    <DescriptionList
      rows={[
        ['Input', summarizeMessage(item.input)],
        ['Expected', item.expected],
        ...item.columns.map(({ name, value }): [string, string] => [name, value]),
      ]}
    />
  </div>
)

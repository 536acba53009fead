import { useState } from 'react'
import { toApiError } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { sortByName, useArtifactChoices } from '../../ui/artifacts/artifact-choices.ts'
import { FieldColumns, Select, TextField } from '../../ui/forms/fields.tsx'
import { MessageBlock } from '../../ui/display/message.tsx'

const ITEM = graphql(
  'query PreviewItem($id: ID!, $sequence: Int!) { dataset(id: $id) { activeVersion { item(sequence: $sequence) { id } } } }',
)
const PREVIEW = graphql(
  'query Preview($id: ID!, $itemId: ID!) { node(id: $id) { ... on PromptVersion { preview(itemId: $itemId) } } }',
)

export function PromptPreview({ versionId }: { versionId: string }) {
  const [datasetId, setDatasetId] = useState('')
  const [sequence, setSequence] = useState(1)
  const datasets = sortByName(useArtifactChoices('datasets').data ?? [])
  const item = useApiQuery(ITEM, { id: datasetId, sequence }, { pause: datasetId === '' }).data?.dataset?.activeVersion
    .item
  const { data, error } = useApiQuery(PREVIEW, { id: versionId, itemId: item?.id ?? '' }, { pause: !item })
  if (datasets.length === 0) return null
  const rendered = data?.node && 'preview' in data.node ? data.node.preview : undefined
  const fault = item === null ? 'The dataset has no such item.' : error ? toApiError(error).message : undefined
  return (
    <>
      <FieldColumns>
        <Select
          name="dataset"
          label="Preview with"
          value={datasetId}
          onChange={(event) => setDatasetId(event.target.value)}
          options={[['', 'Choose a dataset'], ...datasets.map(({ id, name }) => [id, name] as const)]}
        />
        <TextField
          name="sequence"
          label="Item"
          type="number"
          min={1}
          defaultValue={1}
          onChange={(event) => setSequence(Math.min(Math.trunc(event.target.valueAsNumber) || 1, 1e9))}
        />
      </FieldColumns>
      {datasetId !== '' &&
        (fault ? (
          <p className="text-bad">{fault}</p>
        ) : (
          rendered !== undefined && <MessageBlock label="What the agent receives" text={rendered} />
        ))}
    </>
  )
}

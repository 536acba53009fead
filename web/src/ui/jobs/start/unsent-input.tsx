import { graphql } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { Notice } from '../../display/status.tsx'

const UNSENT = graphql(`
  query UnsentInput($dataset: ID!, $agent: ID!, $prompt: ID) {
    node(id: $dataset) {
      id
      ... on DatasetVersion {
        unsentInput(agentVersionId: $agent, promptVersionId: $prompt)
      }
    }
  }
`)

/** Warns, before any call is paid for, that these versions would leave the items' input out. */
export function UnsentInputWarning({ dataset = '', agent = '', prompt }: Partial<Record<string, string>>) {
  const isChosen = dataset !== '' && agent !== ''
  const node = useApiQuery(UNSENT, { dataset, agent, prompt: prompt ?? null }, { pause: !isChosen }).data?.node
  if (!isChosen || !node || !('unsentInput' in node) || !node.unsentInput) return null
  return (
    <Notice tone="warn" role="status">
      The items' input will never be sent to the agent: {node.unsentInput}.
    </Notice>
  )
}

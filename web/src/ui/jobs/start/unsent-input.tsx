import { graphql } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { StatusIcon } from '../../display/status.tsx'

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
    <p role="status" className="flex items-start gap-2 rounded-md bg-warn-soft px-3 py-2">
      <StatusIcon tone="warn" className="mt-0.5" />
      The items' input will never be sent to the agent: {node.unsentInput}.
    </p>
  )
}

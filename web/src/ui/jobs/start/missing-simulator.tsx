import { graphql } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { Notice } from '../../display/status.tsx'

const SIMULATOR_NEED = graphql(`
  query SimulatorNeed($dataset: ID!, $profile: ID!, $hasProfile: Boolean!) {
    dataset: node(id: $dataset) {
      id
      ... on DatasetVersion {
        needsSimulator
      }
    }
    profile: node(id: $profile) @include(if: $hasProfile) {
      id
      ... on ProfileVersion {
        simulator {
          maxTurns
        }
      }
    }
  }
`)

export function MissingSimulatorWarning({ dataset = '', profile = '' }: Partial<Record<string, string>>) {
  const { data } = useApiQuery(SIMULATOR_NEED, { dataset, profile, hasProfile: profile !== '' }, { pause: !dataset })
  const isNeeded = data?.dataset && 'needsSimulator' in data.dataset && data.dataset.needsSimulator
  if (!isNeeded || (data.profile && 'simulator' in data.profile && data.profile.simulator)) return null
  return (
    <Notice tone="warn" role="status">
      This dataset has items with a goal, so a model must play the user. Choose a profile that has a simulator, or add
      one under Profiles.
    </Notice>
  )
}

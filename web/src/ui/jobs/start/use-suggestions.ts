// What a new job starts from: the agent's last dataset, prompt and floor, and that dataset's last profile.
import { useState } from 'react'
import { graphql } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import type { ArtifactKindKey } from '../../artifacts/kinds.ts'
import type { JobArtifactChoices } from './job-artifacts.tsx'

const LAST_JOB = graphql(`
  query LastJob($id: ID!) {
    node(id: $id) {
      id
      ... on Artifact {
        evaluationJobs(first: 1) {
          nodes {
            gate {
              minPassRate
            }
            datasets: datasetVersion {
              artifact {
                id
              }
            }
            prompts: promptVersion {
              artifact {
                id
              }
            }
            profiles: profileVersion {
              artifact {
                id
              }
            }
          }
        }
      }
    }
  }
`)

function useLastJob(id: string | null) {
  const { data, error } = useApiQuery(LAST_JOB, { id: id ?? '' }, { pause: !id })
  const node = data?.node
  const isRead = Boolean(id) && (Boolean(error) || node === null || node?.id === id)
  const job = node?.id === id && 'evaluationJobs' in node ? node.evaluationJobs.nodes[0] : undefined
  return { job, isRead }
}

/** Its function gives the id of what the artifact's newest job used, if that is still offered. Null until it is read. */
function useLastUsed(id: string | null, offered: JobArtifactChoices) {
  const { job, isRead } = useLastJob(id)
  return (kind: 'datasets' | 'prompts' | 'profiles', otherwise = '') =>
    isRead ? (offered[kind].find((choice) => choice.id === job?.[kind]?.artifact.id)?.id ?? otherwise) : null
}

type ArtifactIds = Partial<Record<ArtifactKindKey, string | undefined>>

/** `suggest` gives the props with which a kind's picker follows the others. `given` is what the form opened with. */
export function useSuggestions(offered: JobArtifactChoices, given: ArtifactIds = {}) {
  const [chosen, setChosen] = useState(given)
  const [newest] = useState({ agent: offered.agents[0]?.id ?? '', dataset: offered.datasets[0]?.id })
  const ofAgent = useLastUsed(chosen.agents ?? newest.agent, offered)
  const datasets = ofAgent('datasets', newest.dataset)
  const ofDataset = useLastUsed(chosen.datasets ?? datasets, offered)
  const suggested = { agents: newest.agent, datasets, prompts: ofAgent('prompts'), profiles: ofDataset('profiles') }
  const { job } = useLastJob(chosen.agents ?? newest.agent)
  return {
    floor: job?.datasets.artifact.id === (chosen.datasets ?? datasets) ? job?.gate.minPassRate : undefined,
    suggest: (kind: ArtifactKindKey) => ({
      suggested: suggested[kind],
      onChoose: (id: string) => setChosen((before) => ({ ...before, [kind]: id })),
    }),
  }
}

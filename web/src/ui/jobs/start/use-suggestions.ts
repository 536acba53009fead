// What a new job starts from: the agent's live prompt, its last dataset and floor, and that dataset's last profile.
import { useState } from 'react'
import { graphql } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import type { ArtifactKindKey } from '../../artifacts/kinds.ts'
import type { JobArtifactChoices } from './job-artifacts.tsx'

const LAST_JOB = graphql(`
  query LastJob($id: ID!) {
    node(id: $id) {
      id
      ... on Agent {
        release {
          promptVersion {
            artifact {
              id
            }
          }
        }
      }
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

function useLastUsed(id: string | null, offered: JobArtifactChoices) {
  const { data, error } = useApiQuery(LAST_JOB, { id: id ?? '' }, { pause: !id })
  const node = data?.node?.id === id ? data.node : undefined
  const isRead = Boolean(id) && (Boolean(error) || data?.node === null || node !== undefined)
  const job = node && 'evaluationJobs' in node ? node.evaluationJobs.nodes[0] : undefined
  const used = { ...job, prompts: node && 'release' in node ? node.release.promptVersion : undefined }
  return {
    job,
    /** The id of the one of a kind that was used, if it is still offered. Null until that is read. */
    find: (kind: 'datasets' | 'prompts' | 'profiles', otherwise = '') =>
      isRead ? (offered[kind].find((choice) => choice.id === used[kind]?.artifact.id)?.id ?? otherwise) : null,
  }
}

type ArtifactIds = Partial<Record<ArtifactKindKey, string | undefined>>

/** `suggest` gives the props with which a kind's picker follows the others. `given` is what the form opened with. */
export function useSuggestions(offered: JobArtifactChoices, given: ArtifactIds = {}) {
  const [chosen, setChosen] = useState(given)
  const [newest] = useState({ agent: offered.agents[0]?.id ?? '', dataset: offered.datasets[0]?.id })
  const ofAgent = useLastUsed(chosen.agents ?? newest.agent, offered)
  const datasets = ofAgent.find('datasets', newest.dataset)
  const ofDataset = useLastUsed(chosen.datasets ?? datasets, offered)
  const suggested = {
    agents: newest.agent,
    datasets,
    prompts: ofAgent.find('prompts'),
    profiles: ofDataset.find('profiles'),
  }
  const { job } = ofAgent
  return {
    floor: job?.datasets.artifact.id === (chosen.datasets ?? datasets) ? job?.gate.minPassRate : undefined,
    suggest: (kind: ArtifactKindKey) => ({
      suggested: suggested[kind],
      onChoose: (id: string) => setChosen((before) => ({ ...before, [kind]: id })),
    }),
  }
}

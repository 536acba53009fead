import type { ReactNode } from 'react'
import type { QueryResult } from '../../../api/use-api-query.ts'
import { useArtifactChoices, type ArtifactChoice } from '../../artifacts/artifact-choices.ts'
import { ARTIFACT_KIND_INFO, type ArtifactKindKey } from '../../artifacts/kinds.ts'
import { QueryBoundary } from '../../layout/query-boundary.tsx'
import { ProjectLink } from '../../navigation/links.tsx'

export const JOB_ARTIFACT_KINDS = ['agents', 'datasets', 'prompts', 'profiles'] as const

/** For each optional kind, the label of choosing none. */
export const NONE_LABELS: Partial<Record<ArtifactKindKey, string>> = {
  prompts: 'None: send the input as it is',
  profiles: 'Default: not empty, and an exact match',
}

export type JobArtifactChoices = Record<ArtifactKindKey, ArtifactChoice[]>

function useJobArtifacts(): QueryResult<JobArtifactChoices> {
  const reads = [
    useArtifactChoices('agents', 'ACTIVE'),
    useArtifactChoices('datasets', 'ACTIVE'),
    useArtifactChoices('prompts', 'ACTIVE'),
    useArtifactChoices('profiles', 'ACTIVE'),
  ]
  const [agents, datasets, prompts, profiles] = reads.map(({ data }) => data)
  return {
    data: agents && datasets && prompts && profiles && { agents, datasets, prompts, profiles },
    error: reads.find(({ error }) => error)?.error,
    isBusy: reads.some(({ isBusy }) => isBusy),
    reload: () => reads.forEach((read) => read.reload()),
  }
}

/** Gives a form the artifacts that a job can pin, or says which kind the project still needs. */
export function JobArtifacts({ close, children }: { close(): void; children(parts: JobArtifactChoices): ReactNode }) {
  return (
    <QueryBoundary read={useJobArtifacts()}>
      {(parts) => {
        const kind = JOB_ARTIFACT_KINDS.find((part) => !NONE_LABELS[part] && parts[part].length === 0)
        if (!kind) return children(parts)
        return (
          <p>
            A job needs an agent and a dataset. Add one under{' '}
            <ProjectLink page="$kind" kind={kind} onClick={close}>
              {ARTIFACT_KIND_INFO[kind].title}
            </ProjectLink>{' '}
            first.
          </p>
        )
      }}
    </QueryBoundary>
  )
}

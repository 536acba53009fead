import { Link } from '@tanstack/react-router'
import type { ReactNode } from 'react'
import type { Read } from '../../api/use-read.ts'
import { useArtifactChoices, type Choice } from '../artifact-choices.ts'
import { KINDS, type Kind } from '../kinds.ts'
import { Loaded } from '../loaded.tsx'
import { useProject } from '../workspace.ts'

export const PARTS = ['agents', 'datasets', 'prompts', 'profiles'] as const

/** For each optional kind, the label of choosing none. */
export const WITHOUT: Partial<Record<Kind, string>> = {
  prompts: 'None: send the input as it is',
  profiles: 'Default: not empty, and an exact match',
}

function useParts(): Read<Record<Kind, Choice[]>> {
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
export function JobParts({ close, children }: { close(): void; children(parts: Record<Kind, Choice[]>): ReactNode }) {
  const { params } = useProject()
  return (
    <Loaded read={useParts()}>
      {(parts) => {
        const kind = PARTS.find((part) => !WITHOUT[part] && parts[part].length === 0)
        if (!kind) return children(parts)
        return (
          <p>
            A job needs an agent and a dataset. Add one under{' '}
            <Link to="/p/$org/$project/$kind" params={{ ...params, kind }} onClick={close} className="link">
              {KINDS[kind].title}
            </Link>{' '}
            first.
          </p>
        )
      }}
    </Loaded>
  )
}

import { Link } from '@tanstack/react-router'
import type { ReactNode } from 'react'
import { useArtifactChoices, type Choice } from '../artifact-choices.ts'
import type { Kind } from '../kinds.ts'
import { Loaded } from '../loaded.tsx'
import { useProject } from '../workspace.ts'

export const PARTS = ['agents', 'datasets', 'prompts', 'profiles'] as const

/** What a job does without each part that it can do without. */
export const WITHOUT: Partial<Record<Kind, string>> = {
  prompts: 'None: send the input as it is',
  profiles: 'Default: not empty, and an exact match',
}

/** Gives a form the artifacts that a job can pin, or says which kind the project still needs. */
export function JobParts({ close, children }: { close(): void; children(parts: Record<Kind, Choice[]>): ReactNode }) {
  const { params } = useProject()
  return (
    <Loaded read={useArtifactChoices(PARTS, 'ACTIVE')}>
      {(parts) => {
        const kind = PARTS.find((part) => !WITHOUT[part] && parts[part].length === 0)
        if (!kind) return children(parts)
        return (
          <p>
            A job needs an agent and a dataset. Add one under{' '}
            <Link to="/p/$org/$project/$kind" params={{ ...params, kind }} onClick={close} className="link">
              {kind}
            </Link>{' '}
            first.
          </p>
        )
      }}
    </Loaded>
  )
}

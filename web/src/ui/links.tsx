import { Link } from '@tanstack/react-router'
import clsx from 'clsx'
import type { ReactNode } from 'react'
import { kindOf } from './kinds.ts'
import { useProject } from './workspace.ts'

interface Props {
  id: string
  children: ReactNode
  className?: string
}

export function ArtifactLink({ id, version, children, className = 'link' }: Props & { version?: string | undefined }) {
  const { params } = useProject()
  return (
    <Link
      to="/p/$org/$project/$kind/$id"
      params={{ ...params, kind: kindOf(id), id }}
      search={{ version }}
      className={className}
    >
      {children}
    </Link>
  )
}

export function JobLink({ id, children, className = 'link' }: Props) {
  const { params } = useProject()
  return (
    <Link to="/p/$org/$project/evaluations/$id" params={{ ...params, id }} className={className}>
      {children}
    </Link>
  )
}

export function CompareLink({ id, against, children, className = 'link' }: Props & { against?: string | undefined }) {
  const { params } = useProject()
  return (
    <Link to="/p/$org/$project/compare/$id" params={{ ...params, id }} search={{ against }} className={className}>
      {children}
    </Link>
  )
}

/** For an id whose project is not known here. */
export const OpenLink = ({ id, children, className = 'link' }: Props) => (
  <Link to="/open/$id" params={{ id }} className={className}>
    {children}
  </Link>
)

export interface VersionRef {
  id: string
  number: number
  label?: string | null
  artifact: { id: string; name: string }
}

export const VersionName = ({ number, label }: Pick<VersionRef, 'number' | 'label'>) => (
  <span className="whitespace-nowrap tabular-nums">
    v{number}
    {label && <span className="font-normal text-muted"> · {label}</span>}
  </span>
)

export const VersionLink = ({ version, className }: { version: VersionRef; className?: string }) => (
  <ArtifactLink
    id={version.artifact.id}
    version={version.id}
    className={clsx('relative hover:text-accent hover:underline', className)}
  >
    {version.artifact.name} <VersionName {...version} />
  </ArtifactLink>
)

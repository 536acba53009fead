import { Link, useNavigate } from '@tanstack/react-router'
import clsx from 'clsx'
import { Waypoints } from 'lucide-react'
import type { ReactNode } from 'react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { buttonClass } from '../controls/button.tsx'
import { getArtifactKindKey } from '../artifacts/kinds.ts'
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
      params={{ ...params, kind: getArtifactKindKey(id), id }}
      search={{ version }}
      className={className}
    >
      {children}
    </Link>
  )
}

const createIdLink = (to: `/p/$org/$project/${'evaluations/$id' | 'evaluations/$id/investigation' | 'record/$id'}`) =>
  function IdLink({ id, children, className = 'link' }: Props) {
    const { params } = useProject()
    return (
      <Link to={to} params={{ ...params, id }} className={className}>
        {children}
      </Link>
    )
  }

export const JobLink = createIdLink('/p/$org/$project/evaluations/$id')
export const InvestigationLink = createIdLink('/p/$org/$project/evaluations/$id/investigation')
/** For a derived object of this project. */
export const RecordLink = createIdLink('/p/$org/$project/record/$id')

/** Gives a function that goes to a job's page. */
export function useOpenJob() {
  const { params } = useProject()
  const navigate = useNavigate()
  return (id: string) => navigate({ to: '/p/$org/$project/evaluations/$id', params: { ...params, id } })
}

export function CompareLink({ id, against, children, className = 'link' }: Props & { against?: string | undefined }) {
  const { params } = useProject()
  return (
    <Link to="/p/$org/$project/compare/$id" params={{ ...params, id }} search={{ against }} className={className}>
      {children}
    </Link>
  )
}

/** Opens Brok with a subject, a question, or both. */
export function BrokLink({
  about,
  question,
  children,
  className = 'link',
}: Omit<Props, 'id'> & { about?: string | undefined; question?: string }) {
  const { params } = useProject()
  return (
    <Link to="/p/$org/$project/brok" params={params} search={{ q: question, about }} className={className}>
      {children}
    </Link>
  )
}

/** A pattern belongs to no project, so it opens in the one on screen. */
export function PatternLink({ id, children }: Omit<Props, 'className'>) {
  const { params } = useProject()
  return (
    <Link to="/p/$org/$project/patterns" params={params} search={{ item: id }} className="link">
      {children}
    </Link>
  )
}

export function GraphLink({ id, derived, children, className = 'link' }: Props & { derived?: boolean | undefined }) {
  const { params } = useProject()
  return (
    <Link
      to="/p/$org/$project/graph"
      params={params}
      search={{ around: id, derived: derived ? 'on' : undefined }}
      className={className}
    >
      {children}
    </Link>
  )
}

/** Shows nothing for a profile, which the graph has no node for. */
export const GraphButton = ({ id, derived }: { id: string; derived?: boolean }) =>
  getArtifactKindKey(id) !== 'profiles' && (
    <GraphLink id={id} derived={derived} className={buttonClass()}>
      <Waypoints /> Graph
    </GraphLink>
  )

/** For an id whose project is not known here. */
export const OpenLink = ({ id, children, className = 'link' }: Props) => (
  <Link to="/open/$id" params={{ id }} className={className}>
    {children}
  </Link>
)

export const JOB_NAME = graphql(
  'fragment JobName on EvaluationJob { id agentVersion { number artifact { name } } datasetVersion { number artifact { name } } }',
)

export const formatJobName = ({ agentVersion, datasetVersion }: FragmentOf<typeof JOB_NAME>) =>
  [agentVersion, datasetVersion].map(({ artifact, number }) => `${artifact.name} v${number}`).join(' on ')

export const VERSION_REF = graphql(
  'fragment VersionRef on Version { id number artifact { id name } ... on AgentVersion { label } }',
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

const formatVersionTitle = ({ artifact, number, label }: VersionRef) =>
  [`${artifact.name} v${number}`, label].filter(Boolean).join(' · ')

const VERSION_LINK = 'relative hover:text-accent hover:underline'

export const VersionLink = ({ version, className }: { version: VersionRef; className?: string }) => (
  <ArtifactLink id={version.artifact.id} version={version.id} className={clsx(VERSION_LINK, className)}>
    <span title={formatVersionTitle(version)}>
      {version.artifact.name} <VersionName {...version} />
    </span>
  </ArtifactLink>
)

/** For a narrow column: the label is cut first and then the name, but never the number. */
export const VersionCell = ({ version, className }: { version: VersionRef; className?: string }) => (
  <ArtifactLink
    id={version.artifact.id}
    version={version.id}
    className={clsx(VERSION_LINK, 'block w-fit max-w-full', className)}
  >
    <span title={formatVersionTitle(version)} className="flex h-5 flex-wrap gap-x-1 overflow-clip">
      <span className="flex min-w-0 gap-1">
        <span className="truncate">{version.artifact.name}</span> v{version.number}
      </span>
      {version.label && <span className="min-w-8 flex-1 truncate font-normal text-muted"> · {version.label}</span>}
    </span>
  </ArtifactLink>
)

import { Link, useNavigate, type LinkProps } from '@tanstack/react-router'
import clsx from 'clsx'
import { Waypoints } from 'lucide-react'
import type { ReactNode } from 'react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { buttonClass } from '../controls/button.tsx'
import { getArtifactKindKey, type ArtifactKindKey } from '../artifacts/kinds.ts'
import type { UrlState } from './url-state.ts'
import { useProject } from './workspace.ts'

interface Props {
  id: string
  children: ReactNode
  className?: string
}

/** What follows a project's address. */
export type ProjectPage<Path = LinkProps['to']> = Path extends `/p/$org/$project/${infer Page}` ? Page : never

interface ProjectLinkProps extends Partial<Props> {
  page: ProjectPage
  kind?: ArtifactKindKey
  search?: UrlState
  onClick?(): void
}

export const toProjectPath = (page: ProjectPage): string => `/p/$org/$project/${page}`

/** For a page of the project on screen. `id` and `kind` fill the `$id` and `$kind` in `page`. */
export function ProjectLink({ page, id, kind, className = 'link', ...rest }: ProjectLinkProps) {
  return <Link to={toProjectPath(page)} params={{ ...useProject().params, id, kind }} className={className} {...rest} />
}

/** Gives a function that goes to a page of the project on screen. */
export function useOpenPage(page: ProjectPage) {
  const { params } = useProject()
  const navigate = useNavigate()
  return (id?: string) => navigate({ to: toProjectPath(page), params: { ...params, id } })
}

export const useOpenJob = () => useOpenPage('evaluations/$id')

export const ArtifactLink = ({ version, ...link }: Props & { version?: string | undefined }) => (
  <ProjectLink page="$kind/$id" kind={getArtifactKindKey(link.id)} search={{ version }} {...link} />
)

export const JobLink = (link: Props) => <ProjectLink page="evaluations/$id" {...link} />
export const InvestigationLink = (link: Props) => <ProjectLink page="evaluations/$id/investigation" {...link} />
/** For a derived object of this project. */
export const RecordLink = (link: Props) => <ProjectLink page="record/$id" {...link} />

export const CompareLink = ({ against, ...link }: Props & { against?: string | undefined }) => (
  <ProjectLink page="compare/$id" search={{ against }} {...link} />
)

/** Opens Brok with a subject, a question, or both. */
export const BrokLink = ({ about, question, ...link }: Omit<Props, 'id'> & { about?: string; question?: string }) => (
  <ProjectLink page="brok" search={{ q: question, about }} {...link} />
)

/** A pattern belongs to no project, so it opens in the one on screen. */
export const PatternLink = ({ id, ...link }: Props) => <ProjectLink page="patterns" search={{ item: id }} {...link} />

export const GraphLink = ({ id, derived, ...link }: Props & { derived?: boolean | undefined }) => (
  <ProjectLink page="graph" search={{ around: id, derived: derived ? 'on' : undefined }} {...link} />
)

/** Shows nothing for a profile, which the graph has no node for. */
export const GraphButton = ({ id, derived }: { id: string; derived?: boolean }) =>
  getArtifactKindKey(id) !== 'profiles' && (
    <GraphLink id={id} derived={derived} className={buttonClass()}>
      <Waypoints /> Graph
    </GraphLink>
  )

/** For an id whose project is not known here. */
export const OpenLink = ({ id, ...link }: Props) => <Link to="/open/$id" params={{ id }} className="link" {...link} />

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

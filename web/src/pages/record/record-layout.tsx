import type { ReactNode } from 'react'
import type { FragmentOf, Schema } from '../../api/graphql.ts'
import type { QueryResult } from '../../api/use-api-query.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { formatJobName, GraphButton, ProjectLink, type JOB_NAME } from '../../ui/navigation/links.tsx'
import { PageLayout, NotFound } from '../../ui/layout/page.tsx'
import { Provenance } from '../../ui/record/provenance.tsx'
import { StatusBanner, type StatusDisplay } from '../../ui/display/status.tsx'
import { CopyButton } from '../../ui/display/text.tsx'
import { ReferenceLink } from '../../ui/record/reference.tsx'

/** A page's address, which is also its query's variables. */
export type RecordAddress = { id: string; after?: string }

interface Props {
  object: { __typename: string; id: string; basis?: Schema<'Basis'>; confidence?: Schema<'Confidence'> | null }
  title: string
  about: ReactNode
  verdict: StatusDisplay
  sentence: ReactNode
  /** What it is derived from, as the centre of its graph. */
  source: string
  children: ReactNode
}

/** What the pages of all derived objects share. */
export const RecordLayout = ({ object, title, about, verdict, sentence, source, children }: Props) => (
  <PageLayout
    narrow
    title={`${object.__typename}: ${title}`}
    heading={title}
    parent={
      <span className="flex items-center gap-1.5">
        <ProjectLink page="registry" className="hover:text-ink">
          Registry
        </ProjectLink>{' '}
        / {object.__typename} <CopyButton text={object.id} what="the id" />
      </span>
    }
    about={about}
    actions={<GraphButton id={source} derived />}
  >
    <StatusBanner {...verdict}>
      {sentence} <Provenance {...object} />
    </StatusBanner>
    {children}
  </PageLayout>
)

export const JobReference = ({ job }: { job: FragmentOf<typeof JOB_NAME> }) => (
  <ReferenceLink {...job} kind="EVALUATION" title={formatJobName(job)} className="link" />
)

/** The `node` of a query, once it has come and if it is of the type that the page is for. */
export function LoadedNode<Node extends { __typename: string }, const Type extends Node['__typename']>({
  read,
  type,
  children,
}: {
  read: QueryResult<{ node: Node | null }>
  type: Type
  children(node: Extract<Node, { __typename: Type }>): ReactNode
}) {
  const isOfType = (node: Node | null): node is Extract<Node, { __typename: Type }> => node?.__typename === type
  return (
    <QueryBoundary read={read}>
      {({ node }) => (isOfType(node) ? children(node) : <NotFound what={type.toLowerCase()} />)}
    </QueryBoundary>
  )
}

import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { useAllPages } from '../../api/use-all-pages.ts'
import type { ArtifactKindKey } from './kinds.ts'
import { useProject } from '../navigation/workspace.ts'

const CHOICE = graphql('fragment Choice on Artifact { id name: distinctName activeVersion { id number } }')

const CHOICES = {
  agents: graphql(
    'query AgentChoices($id: ID!, $status: ArtifactStatus, $after: String) { project(id: $id) { list: agents(first: 500, status: $status, after: $after) { pageInfo { hasNextPage endCursor } nodes { ...Choice } } } }',
    [CHOICE],
  ),
  prompts: graphql(
    'query PromptChoices($id: ID!, $status: ArtifactStatus, $after: String) { project(id: $id) { list: prompts(first: 500, status: $status, after: $after) { pageInfo { hasNextPage endCursor } nodes { ...Choice } } } }',
    [CHOICE],
  ),
  datasets: graphql(
    'query DatasetChoices($id: ID!, $status: ArtifactStatus, $after: String) { project(id: $id) { list: datasets(first: 500, status: $status, after: $after) { pageInfo { hasNextPage endCursor } nodes { ...Choice } } } }',
    [CHOICE],
  ),
  profiles: graphql(
    'query ProfileChoices($id: ID!, $status: ArtifactStatus, $after: String) { project(id: $id) { list: profiles(first: 500, status: $status, after: $after) { pageInfo { hasNextPage endCursor } nodes { ...Choice } } } }',
    [CHOICE],
  ),
}

export type ArtifactChoice = FragmentOf<typeof CHOICE>

/** Every artifact of a kind, newest first. */
export const useArtifactChoices = (kind: ArtifactKindKey, status?: Schema<'ArtifactStatus'>) =>
  useAllPages(CHOICES[kind], { id: useProject().id, status }, ({ project }) => project?.list)

const { compare } = new Intl.Collator('en', { numeric: true })

/** The order in which a long list can be scanned, or reached by typing. */
export const sortByName = <Named extends { name: string }>(list: Named[]) =>
  list.toSorted((a, b) => compare(a.name, b.name))

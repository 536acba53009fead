import { useEffect, useState } from 'react'
import { client } from '../api/client.ts'
import { graphql, type Schema } from '../api/graphql.ts'
import type { Read } from '../api/use-read.ts'
import type { Kind } from './kinds.ts'
import { useProject } from './workspace.ts'

const CHOICES = graphql(`
  query ArtifactChoices(
    $project: ID!
    $status: ArtifactStatus
    $after: String
    $agents: Boolean = false
    $prompts: Boolean = false
    $datasets: Boolean = false
    $profiles: Boolean = false
  ) {
    project(id: $project) {
      agents(first: 500, status: $status, after: $after) @include(if: $agents) {
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          name
        }
      }
      prompts(first: 500, status: $status, after: $after) @include(if: $prompts) {
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          name
        }
      }
      datasets(first: 500, status: $status, after: $after) @include(if: $datasets) {
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          name
        }
      }
      profiles(first: 500, status: $status, after: $after) @include(if: $profiles) {
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          name
        }
      }
    }
  }
`)

export interface Choice {
  id: string
  name: string
}

type Status = Schema<'ArtifactStatus'> | undefined

async function readAll(project: string, kind: Kind, status: Status, after: string | null = null): Promise<Choice[]> {
  const variables = { project, status, after, [kind]: true }
  const { data, error } = await client.query(CHOICES, variables, { requestPolicy: 'network-only' })
  const list = data?.project?.[kind]
  if (!list) throw error ?? new Error('There is no such project.')
  const { hasNextPage, endCursor } = list.pageInfo
  return hasNextPage ? [...list.nodes, ...(await readAll(project, kind, status, endCursor))] : list.nodes
}

/** Every artifact of these kinds, newest first, however many pages that takes. `kinds` must be a constant. */
export function useArtifactChoices<K extends Kind>(kinds: readonly K[], status?: Status): Read<Record<K, Choice[]>> {
  const { id } = useProject()
  const [attempt, setAttempt] = useState(0)
  const [result, setResult] = useState<{ data?: Record<K, Choice[]>; error?: unknown }>()
  useEffect(() => {
    let isWanted = true
    Promise.all(kinds.map(async (kind) => [kind, await readAll(id, kind, status)])).then(
      (lists) => isWanted && setResult({ data: Object.fromEntries(lists) }),
      (error) => isWanted && setResult({ error }),
    )
    return () => void (isWanted = false)
  }, [id, kinds, status, attempt])
  return { data: result?.data, error: result?.error, isBusy: !result, reload: () => setAttempt(attempt + 1) }
}

const { compare } = new Intl.Collator('en', { numeric: true })

/** The order in which a long list can be scanned, or reached by typing. */
export const byName = <Named extends { name: string }>(list: Named[]) =>
  list.toSorted((a, b) => compare(a.name, b.name))

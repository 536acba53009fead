import { useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { ConflictNotice } from './conflict.tsx'

const ACTIVE = graphql(
  'query ActiveVersion($id: ID!) { node(id: $id) { ... on Version { artifact { name activeVersion { id number } } } } }',
)

/** For a form in a dialog that replaces an active version: its id, and a notice once another has become active. */
export function useReplacedVersion(opened: string | undefined) {
  const [id, setId] = useState(opened)
  const node = useApiQuery(ACTIVE, { id: opened ?? '' }, { pause: !opened }).data?.node
  const artifact = node && 'artifact' in node ? node.artifact : undefined
  if (!artifact || artifact.activeVersion.id === id) return { id, conflict: null }
  const { id: latest, number } = artifact.activeVersion
  const conflict = (
    <ConflictNotice choices={{ [`Replace v${number}`]: () => setId(latest) }}>
      {artifact.name} v{number} has become active since you opened this.
    </ConflictNotice>
  )
  return { id, conflict }
}

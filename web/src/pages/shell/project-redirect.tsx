import { Navigate, useParams, useSearch } from '@tanstack/react-router'
import { useState } from 'react'
import { useApiQuery } from '../../api/use-api-query.ts'
import { isArtifactKindKey, getArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { LoadError, Skeleton } from '../../ui/layout/query-boundary.tsx'
import { toRouteParams } from '../../ui/navigation/workspace.ts'
import { LOCATE, getNodeProject } from './locate-query.ts'

/**
 * If the address names an object under another project than its own, returns a redirect to show in place of the
 * page. The app's own links are right, so only an address that the tab was opened with waits for the answer.
 */
export function useRedirectToOwnProject() {
  const params = useParams({ strict: false })
  const { around, about, item } = useSearch({ strict: false })
  const id = (params.project && (params.id ?? params.item ?? around ?? about ?? item)) || ''
  const read = useApiQuery(LOCATE, { id }, { pause: id === '' })
  const [unchecked, setUnchecked] = useState(id)
  if (unchecked && (read.data || unchecked !== id)) setUnchecked('')
  if (unchecked) return read.error ? <LoadError error={read.error} retry={read.reload} /> : <Skeleton />

  const node = read.data?.node
  const project = node?.id === id ? getNodeProject(node) : undefined
  if (!project) return undefined
  const kind =
    params.id && params.kind && isArtifactKindKey(getArtifactKindKey(id)) ? getArtifactKindKey(id) : params.kind
  const own = { ...toRouteParams(project), kind }
  if (own.org === params.org && own.project === params.project && own.kind === params.kind) return undefined
  return <Navigate replace to="." params={own} search />
}

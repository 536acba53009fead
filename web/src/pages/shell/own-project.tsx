import { Navigate, useParams, useSearch } from '@tanstack/react-router'
import { useState } from 'react'
import { useRead } from '../../api/use-read.ts'
import { isKind, kindOf } from '../../ui/kinds.ts'
import { Failure, Skeleton } from '../../ui/loaded.tsx'
import { paramsOf } from '../../ui/workspace.ts'
import { LOCATE, projectOf } from './locate-query.ts'

/**
 * If the address names an object under another project than its own, returns a redirect to show in place of the
 * page. The app's own links are right, so only an address that the tab was opened with waits for the answer.
 */
export function useRedirectToOwnProject() {
  const params = useParams({ strict: false })
  const { around, about, item } = useSearch({ strict: false })
  const id = (params.project && (params.id ?? params.item ?? around ?? about ?? item)) || ''
  const read = useRead(LOCATE, { id }, { pause: id === '' })
  const [unchecked, setUnchecked] = useState(id)
  if (unchecked && (read.data || unchecked !== id)) setUnchecked('')
  if (unchecked) return read.error ? <Failure error={read.error} retry={read.reload} /> : <Skeleton />

  const node = read.data?.node
  const project = node?.id === id ? projectOf(node) : undefined
  if (!project) return undefined
  const kind = params.id && params.kind && isKind(kindOf(id)) ? kindOf(id) : params.kind
  const own = { ...paramsOf(project), kind }
  if (own.org === params.org && own.project === params.project && own.kind === params.kind) return undefined
  return <Navigate replace to="." params={own} search />
}

// Stepping through a comparison's items, from one page to the next. It moves the open item, or else the focus.
import { useEffect, useRef } from 'react'
import { toApiError } from '../../api/client.ts'
import type { Paged } from '../../ui/controls/pager.tsx'
import { useListKeys } from '../../ui/hooks/use-list-keys.ts'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import type { ListPlace } from '../../ui/overlays/side-panel.tsx'
import { toast } from '../../ui/overlays/toast.tsx'

interface ItemPage extends Paged {
  offset: number
  previousCursor: string | null
  nodes: { key: string }[]
}

const findItemLink = (key: string | undefined) =>
  document.querySelector<HTMLElement>(`[data-item="${CSS.escape(key ?? '')}"]`)

export function useItemSteps(
  page: ItemPage | undefined,
  readPage: (after: string | undefined) => Promise<ItemPage>,
): ListPlace | undefined {
  const [{ item: open }, change] = useUrlState()
  const keys = page?.nodes.map(({ key }) => key) ?? []
  const lastOpen = useRef(open)
  useEffect(() => {
    if (open === undefined) findItemLink(lastOpen.current)?.focus({ preventScroll: true })
    lastOpen.current = open
  }, [open])

  function reveal(key: string) {
    findItemLink(key)?.closest('tr')?.scrollIntoView({ block: 'nearest' })
    if (open === undefined) findItemLink(key)?.focus({ preventScroll: true })
  }

  const isTurning = useRef(false)
  const arriving = useRef<string>(undefined)
  useEffect(() => {
    if (arriving.current === undefined || !keys.includes(arriving.current)) return
    reveal(arriving.current)
    arriving.current = undefined
  })

  async function turnPage(cursor: string | null, step: number) {
    const after = cursor ?? undefined
    isTurning.current = true
    try {
      arriving.current = (await readPage(after)).nodes.at(step > 0 ? 0 : -1)?.key
      change({ after, item: open && arriving.current }, { replace: true })
    } catch (error) {
      toast(toApiError(error).message, 'bad')
    } finally {
      isTurning.current = false
    }
  }

  function move(step: number) {
    if (!page || isTurning.current) return
    const at = keys.indexOf(open ?? (document.activeElement as HTMLElement | null)?.dataset.item ?? '')
    const next = keys[at < 0 ? 0 : at + step]
    if (next !== undefined) {
      reveal(next)
      if (open !== undefined) change({ item: next }, { replace: true, samePage: true })
    } else if (step > 0 && page.pageInfo.hasNextPage) void turnPage(page.pageInfo.endCursor, step)
    else if (step < 0 && page.offset > 0) void turnPage(page.previousCursor, step)
    else if (step > 0 && at >= 0) toast('That is the last item.')
  }
  useListKeys(move)

  const at = keys.indexOf(open ?? '')
  return page && { index: at < 0 ? undefined : page.offset + at, total: page.totalCount, move }
}

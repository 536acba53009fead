// A page's query results are frozen while a dialog is open. The dialog then acts on what was on screen when it opened,
// and no refetch can unmount it and lose what was typed. Queries inside the dialog are not frozen.
import { createContext, use, useLayoutEffect, useSyncExternalStore } from 'react'

export const InDialogContext = createContext(false)

let openDialogs = 0
const listeners = new Set<() => void>()

function changeOpenDialogs(step: number) {
  openDialogs += step
  for (const listener of listeners) listener()
}

function subscribe(listener: () => void) {
  listeners.add(listener)
  return () => void listeners.delete(listener)
}

export function useFreezePage() {
  useLayoutEffect(() => {
    changeOpenDialogs(1)
    return () => changeOpenDialogs(-1)
  }, [])
}

export function useIsFrozen() {
  const isInDialog = use(InDialogContext)
  return useSyncExternalStore(subscribe, () => openDialogs > 0 && !isInDialog)
}

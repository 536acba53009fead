// A page's query results are frozen while a dialog is open. The dialog then acts on what was on screen when it opened,
// and no refetch can unmount it and lose what was typed. Queries inside the dialog are not frozen.
import { createContext, use, useLayoutEffect } from 'react'
import { createStore } from './store.ts'

export const InDialogContext = createContext(false)

const openDialogs = createStore(0)

export function useFreezePage() {
  useLayoutEffect(() => {
    openDialogs.update((count) => count + 1)
    return () => openDialogs.update((count) => count - 1)
  }, [])
}

export function useIsFrozen() {
  const isInDialog = use(InDialogContext)
  return openDialogs.use((count) => count > 0 && !isInDialog)
}

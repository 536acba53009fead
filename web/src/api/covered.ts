// A page stands still while a dialog covers it. So the dialog acts on what was on screen when it opened, and no later
// read can take it away with what was typed into it. Reads inside the dialog go on.
import { createContext, use, useLayoutEffect, useSyncExternalStore } from 'react'

export const InDialog = createContext(false)

let openDialogs = 0
const listeners = new Set<() => void>()

function count(step: number) {
  openDialogs += step
  for (const listener of listeners) listener()
}

function subscribe(listener: () => void) {
  listeners.add(listener)
  return () => void listeners.delete(listener)
}

export function useCoverPage() {
  useLayoutEffect(() => {
    count(1)
    return () => count(-1)
  }, [])
}

export function useIsCovered() {
  const isInDialog = use(InDialog)
  return useSyncExternalStore(subscribe, () => openDialogs > 0 && !isInDialog)
}

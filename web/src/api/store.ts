import { useSyncExternalStore } from 'react'

/** A value outside React, and the hook that follows it. */
export function createStore<Value>(value: Value) {
  const listeners = new Set<() => void>()
  function subscribe(listener: () => void) {
    listeners.add(listener)
    return () => void listeners.delete(listener)
  }
  function update(change: (before: Value) => Value) {
    value = change(value)
    for (const listener of listeners) listener()
  }
  return { update, use: <Part>(select: (value: Value) => Part) => useSyncExternalStore(subscribe, () => select(value)) }
}

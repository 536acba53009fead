import { useEffect, useEffectEvent } from 'react'

/** Listens for as long as the component is mounted, always with the latest `listener`. */
export function useEventListener<Fired extends Event>(
  target: EventTarget,
  type: string,
  listener: (event: Fired) => unknown,
  { capture = false } = {},
) {
  const onEvent = useEffectEvent(listener)
  useEffect(() => {
    const handle = (event: Event) => void onEvent(event as Fired)
    target.addEventListener(type, handle, capture)
    return () => target.removeEventListener(type, handle, capture)
  }, [target, type, capture])
}

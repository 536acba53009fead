import { useCallback, useState } from 'react'

/** Gives a ref, and the size of its element once that is laid out. */
export function useSize() {
  const [size, setSize] = useState<{ width: number; height: number }>()
  const ref = useCallback((element: HTMLDivElement) => {
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight })
    const observer = new ResizeObserver(measure)
    measure()
    observer.observe(element)
    return () => observer.disconnect()
  }, [])
  return [ref, size] as const
}

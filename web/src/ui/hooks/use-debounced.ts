import { useEffect, useState } from 'react'

/** Debounces a text: gives it as it stood when the typing last paused. */
export function useDebounced(typed: string, pauseMs: number) {
  const [text, setText] = useState(typed)
  useEffect(() => {
    const timer = setTimeout(() => setText(typed), pauseMs)
    return () => clearTimeout(timer)
  }, [typed, pauseMs])
  return text
}

const MAX_ENTRIES = 1000

/** Caches `compute` by its argument. The cache is emptied when it is full. */
export function memoize<Value extends object | string | number | null>(compute: (text: string) => Value) {
  const known = new Map<string, Value>()
  return (text: string) => {
    let value = known.get(text)
    if (value === undefined) {
      if (known.size >= MAX_ENTRIES) known.clear()
      known.set(text, (value = compute(text)))
    }
    return value
  }
}

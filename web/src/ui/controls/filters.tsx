import clsx from 'clsx'
import { Search } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import { Options } from '../forms/fields.tsx'
import { useUrlState, type UrlState } from '../navigation/url-state.ts'

const TYPING_MS = 250

interface SearchBoxProps {
  label: string
  name?: keyof UrlState
  className?: string
}

/** Writes its text to the address once the typing pauses. */
export function SearchBox({ label, name = 'q', className = 'w-56' }: SearchBoxProps) {
  const [{ [name]: q = '' }, change] = useUrlState()
  const [typed, setTyped] = useState<string>()
  const timer = useRef(0)
  useEffect(() => () => clearTimeout(timer.current), [])
  function type(text: string) {
    setTyped(text)
    clearTimeout(timer.current)
    timer.current = setTimeout(() => change({ [name]: text || undefined }, { replace: true }), TYPING_MS)
  }
  return (
    <div className={clsx('relative', className)}>
      <Search className="pointer-events-none absolute top-2 left-2 text-muted" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        className="control pl-8"
        value={typed ?? q}
        onChange={(event) => type(event.target.value)}
        onBlur={() => typed === q && setTyped(undefined)}
      />
    </div>
  )
}

interface FilterSelectProps {
  name: keyof UrlState
  label: string
  /** As pairs where the values are users' text, since an object puts keys that are numbers first. */
  options: Record<string, string> | [value: string, label: string][]
}

export function FilterSelect({ name, label, options }: FilterSelectProps) {
  const [state, change] = useUrlState()
  return (
    <select
      aria-label={label}
      className="control w-auto max-w-56"
      value={state[name] ?? ''}
      onChange={(event) => change({ [name]: event.target.value || undefined })}
    >
      <option value="">{label}</option>
      <Options options={Array.isArray(options) ? options : Object.entries(options)} />
    </select>
  )
}

import { Plus, X } from 'lucide-react'
import { useState } from 'react'
import { Button } from '../../controls/button.tsx'
import type { FormValues } from '../values.ts'

export function ExtractFields({ from }: { from: unknown }) {
  const [rows, setRows] = useState(
    Object.entries<string>({ ...(from as object) }).map(([name, path], key) => ({ key, name, path })),
  )
  const add = () =>
    setRows([...rows, { key: (rows.at(-1)?.key ?? 0) + 1, name: rows.length === 0 ? 'documents' : '', path: '' }])
  return (
    <fieldset className="flex min-w-0 flex-col items-start gap-2">
      <legend className="mb-1 font-medium">Values to extract</legend>
      <p className="text-xs text-muted">
        Each names a part of the reply that a metric can read. The name "documents" is for what was retrieved.
      </p>
      {rows.map((row) => (
        <div key={row.key} className="flex w-full gap-2">
          <input
            name="extract.name"
            aria-label="Value name"
            placeholder="state"
            defaultValue={row.name}
            className="control w-1/3 shrink-0 font-mono text-xs"
          />
          <input
            name="extract.path"
            aria-label="Value path"
            placeholder="$.sources"
            defaultValue={row.path}
            className="control font-mono text-xs"
          />
          <Button
            look="quiet"
            icon={X}
            aria-label="Remove value"
            onClick={() => setRows(rows.filter((other) => other !== row))}
          />
        </div>
      ))}
      <Button look="quiet" small icon={Plus} onClick={add} className="-ml-1.5">
        Add a value
      </Button>
    </fieldset>
  )
}

export function readExtractFields(values: FormValues) {
  const paths = values.all('extract.path')
  const named = new Map<string, string>()
  for (const [index, typed] of values.all('extract.name').entries()) {
    const [name, path] = [typed.trim(), paths[index]?.trim() ?? '']
    if (!name && !path) continue
    if (!name || !path) throw new Error(`Extracted value ${index + 1} needs a name and a path.`)
    if (named.has(name)) throw new Error(`Two extracted values are named "${name}".`)
    named.set(name, path)
  }
  return named.size > 0 ? Object.fromEntries(named) : undefined
}

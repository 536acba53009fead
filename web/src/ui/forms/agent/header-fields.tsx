import { Plus, X } from 'lucide-react'
import { useState } from 'react'
import { Button } from '../../controls/button.tsx'
import type { FormValues } from '../values.ts'

/** `stored` are headers that have a secret already, which a blank value keeps. */
export function HeaderFields({ name, stored = [] }: { name: string; stored?: { name: string }[] }) {
  const [rows, setRows] = useState(stored.map((header, key) => ({ key, isStored: true, ...header })))
  const add = () =>
    setRows([
      ...rows,
      { key: (rows.at(-1)?.key ?? 0) + 1, isStored: false, name: rows.length === 0 ? 'Authorization' : '' },
    ])
  return (
    <div className="flex flex-col items-start gap-2">
      {rows.map((row) => (
        <div key={row.key} className="flex w-full gap-2">
          <input
            name={`${name}.name`}
            aria-label="Header name"
            placeholder="Header"
            required
            defaultValue={row.name}
            className="control w-44 shrink-0 font-mono text-xs"
          />
          <input
            name={`${name}.value`}
            aria-label="Header value"
            type="password"
            autoComplete="new-password"
            required={!row.isStored}
            placeholder={row.isStored ? 'Keep the stored value' : 'Bearer … (stored encrypted)'}
            className="control font-mono text-xs"
          />
          <Button
            look="quiet"
            icon={X}
            aria-label="Remove header"
            onClick={() => setRows(rows.filter((other) => other !== row))}
          />
        </div>
      ))}
      <Button look="quiet" small icon={Plus} onClick={add} className="-ml-1.5">
        Add a header
      </Button>
    </div>
  )
}

export function readHeaderFields(values: FormValues, name: string) {
  const secrets = values.all(`${name}.value`)
  return values
    .all(`${name}.name`)
    .map((header, index) => ({ name: header.trim(), value: secrets[index] || undefined }))
}

import { createContext, use, useState, type ReactNode } from 'react'

const RememberedInputContext = createContext<(name: string) => string | undefined>(() => undefined)

/** Around fields that a choice swaps for others. What was typed for each `variant` is there again when it comes back. */
export function RememberInput({ variant = '', children }: { variant?: string; children: ReactNode }) {
  const [typed] = useState(() => new Map<string, string>())
  return (
    <div
      className="contents"
      onInput={({ target }) => {
        const { name, value } = target as HTMLInputElement
        typed.set(`${variant} ${name}`, value)
      }}
    >
      <RememberedInputContext value={(name) => typed.get(`${variant} ${name}`)}>{children}</RememberedInputContext>
    </div>
  )
}

/** What a field of this name held when it was last shown. */
export function useRememberedInput(name: string) {
  const recall = use(RememberedInputContext)
  return useState(() => recall(name))[0]
}

import { Copy } from 'lucide-react'
import type { ReactNode } from 'react'
import { ActionButton, Button } from '../controls/button.tsx'
import { copyToClipboard } from '../display/text.tsx'
import { useUnsavedChanges } from '../navigation/unsaved-changes.ts'

interface Props {
  label: string
  text: string
  about: string
  close(): void
  children?: ReactNode
}

/** For a dialog: a secret that cannot be read again. Only "Done" closes it without a question. */
export function OneTimeSecret({ label, text, about, close, children }: Props) {
  useUnsavedChanges(() => ({
    title: 'Have you copied it?',
    about: `${label}s are shown only once.`,
    stay: 'Go back',
    leave: 'Close it',
  }))
  return (
    <div className="flex flex-col gap-4">
      <p>{about}</p>
      <div className="flex gap-2">
        <input
          readOnly
          autoFocus
          aria-label={label}
          value={text}
          onFocus={(event) => event.target.select()}
          className="control font-mono text-xs"
        />
        <ActionButton icon={Copy} action={() => copyToClipboard(text)} done="Copied.">
          Copy
        </ActionButton>
      </div>
      {children}
      <Button look="primary" className="self-end" onClick={close}>
        Done
      </Button>
    </div>
  )
}

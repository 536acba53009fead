// A stored key belongs to one origin, so the form asks for the key again when its settings lead to another.
import { useEffect, useRef, useState } from 'react'
import { Checkbox, SecretField } from '../../ui/forms/fields.tsx'
import { readFormValues, type FormValues } from '../../ui/forms/values.ts'
import { PROVIDER_TYPE_OPTIONS, type ProviderTypeKey, type SavedProvider } from './provider-types.ts'

const parseOrigin = (url: string | undefined) => (url && URL.canParse(url) ? new URL(url).origin : undefined)

function computeKeyState(values: FormValues, saved: SavedProvider) {
  const [type, url] = [values.text('type') as ProviderTypeKey, values.text('url')]
  const isSameDefault =
    saved.hasDefaultUrl &&
    type === saved.type &&
    (['region', 'location'] as const).every((name) => (values.text(name) ?? null) === saved[name])
  return {
    hasMoved: url === undefined ? !isSameDefault : parseOrigin(url) !== parseOrigin(saved.url),
    // A proxy in front of a vendor may add the key itself.
    mayLackKey: PROVIDER_TYPE_OPTIONS[type].keyless || url !== undefined,
    hasOtherCredential: Boolean(values.text('accessKeyId') ?? values.text('serviceAccount')),
  }
}

export function KeyField({ type, saved }: { type: ProviderTypeKey; saved: SavedProvider | undefined }) {
  const box = useRef<HTMLDivElement>(null)
  const [form, setForm] = useState<ReturnType<typeof computeKeyState>>()
  const [needsNone, setNeedsNone] = useState(false)
  useEffect(() => {
    const element = box.current?.closest('form')
    const read = () => element && saved && setForm(computeKeyState(readFormValues(element), saved))
    read()
    // A select's `input` comes before its `change`, and a render between the two would undo the choice.
    const typed = ({ target }: Event) => target instanceof HTMLSelectElement || read()
    document.addEventListener('input', typed)
    return () => document.removeEventListener('input', typed)
  }, [type, saved])
  const stored = parseOrigin(saved?.url)
  const hasMoved = Boolean(saved?.keyHint && form?.hasMoved)
  const mayLackKey = hasMoved && form?.mayLackKey
  const usual = saved?.keyHint
    ? `Keep the stored key ${saved.keyHint}`
    : PROVIDER_TYPE_OPTIONS[type].keyless
      ? 'Optional'
      : ''
  return (
    <div ref={box} className="flex flex-col gap-1">
      <SecretField
        name="apiKey"
        label="API key"

        required={hasMoved && !form?.hasOtherCredential && !(mayLackKey && needsNone)}
        placeholder={hasMoved ? 'The key for the new address' : usual}
        hint={
          hasMoved
            ? `The stored key is sent only to ${stored}. Enter it again, or another, for the new address.`
            : 'Stored encrypted, and sent only to the origin of this URL.'
        }
      />
      {mayLackKey && (
        <Checkbox
          label="The new address needs no key"
          defaultChecked={needsNone}
          onChange={(event) => setNeedsNone(event.target.checked)}
        />
      )}
    </div>
  )
}

// Adding, changing and removing an item. Each makes a new version.
import { Pencil, Plus, Trash2 } from 'lucide-react'
import { mutate } from '../../../api/client.ts'
import { graphql, type Schema } from '../../../api/graphql.ts'
import { Button } from '../../../ui/controls/button.tsx'
import { Dialog } from '../../../ui/overlays/dialog.tsx'
import { ConflictNotice } from '../../../ui/forms/conflict.tsx'
import { Checkbox, TextArea, TextField } from '../../../ui/forms/fields.tsx'
import { ActionForm } from '../../../ui/forms/form.tsx'
import type { FormValues } from '../../../ui/forms/values.ts'
import { toast } from '../../../ui/overlays/toast.tsx'
import { useUrlState } from '../../../ui/navigation/url-state.ts'
import { ItemFacts, useEditTarget, type EditableItem, type ItemSummary, type EditTarget } from './edit-target.tsx'
import type { VersionOfType } from '../version-query.ts'

const EDIT = graphql(`
  mutation EditDatasetItems($versionId: ID!, $input: EditDatasetItemsInput!) {
    editDatasetItems(versionId: $versionId, input: $input) {
      id
      number
    }
  }
`)

type Version = VersionOfType<'DatasetVersion'>

const ABOUT = 'This makes a new version, which becomes the active one. Earlier jobs keep the version that they ran.'

function useEdit(version: EditTarget['version']) {
  const [{ after }, change] = useUrlState()
  return async (input: Schema<'EditDatasetItemsInput'>) => {
    const made = (await mutate(EDIT, { versionId: version.id, input })).editDatasetItems
    change({ version: made.id, item: undefined, after: input.change ? after : undefined })
    toast(
      made.id === version.id
        ? 'Nothing changed, so no version was added.'
        : made.number > version.number
          ? `Saved as v${made.number}.`
          : `That is the same as v${made.number}, which is now active.`,
    )
  }
}

interface Value {
  name: string
  label: string
  text?: string | null | undefined
  isJson?: boolean | undefined
}

const ValueField = ({ name, label, text, isJson, required }: Value & { required?: boolean }) => (
  <div className="relative">
    <TextArea name={name} label={label} defaultValue={text} mono={isJson} required={required} rows={required ? 4 : 2} />
    <div className="absolute -top-0.5 right-0 text-xs text-muted">
      <Checkbox name={`${name}IsJson`} label="JSON" aria-label={`${label} is JSON`} defaultChecked={isJson} />
    </div>
  </div>
)

/** Undefined if it was left alone: a text area rewrites line ends, and that is no edit. */
function readValue(values: FormValues, { name, text, isJson = false }: Value) {
  const typed = { value: values.raw(name).replaceAll('\r\n', '\n'), isJson: values.flag(`${name}IsJson`) }
  return typed.value === (text ?? '').replace(/\r\n?/g, '\n') && typed.isJson === isJson ? undefined : typed
}

function ItemConflict({ latest, isNew, goOn }: { latest: EditTarget; isNew: boolean; goOn(): void }) {
  const { version, item } = latest
  const choice = item ? `Apply my changes to v${version.number}` : `Add it to v${version.number}`
  return (
    <ConflictNotice choices={{ [choice]: goOn }}>
      The dataset has changed: v{version.number} is active.{' '}
      {item
        ? 'Only the fields that you changed would replace these.'
        : !isNew && 'This item was removed from it, or was given another input.'}
      {item && <ItemFacts version={version} item={item} />}
    </ConflictNotice>
  )
}

function ItemForm({ version, item, close }: { version: Version; item?: EditableItem; close(): void }) {
  const { target, latest, setTarget } = useEditTarget({ version, item })
  const edit = useEdit(target.version)
  const input = { name: 'input', label: 'Input', text: item?.input, isJson: item?.inputIsJson }
  const expected = { name: 'expected', label: 'Expected', text: item?.expected, isJson: item?.expectedIsJson }
  const others = version.columns.map(({ name }, index) => {
    const cell = item?.columns.find((column) => column.name === name)
    return { name: `column${index}`, label: name, text: cell?.value, isJson: cell?.isJson }
  })
  async function save(values: FormValues) {
    const read = (value: Value) => readValue(values, target.item ? value : { ...value, text: null, isJson: false })
    const [newInput, newExpected] = [input, expected].map(read)
    const fields = {
      ...(newInput && { input: newInput.value, inputIsJson: newInput.isJson }),
      ...(newExpected && { expected: newExpected.value, expectedIsJson: newExpected.isJson }),
      columns: others.flatMap((other) => {
        const cell = read(other)
        return cell ? { name: other.label, ...cell } : []
      }),
    }
    await edit({
      ...(target.item ? { change: [{ sequence: target.item.sequence, ...fields }] } : { add: [fields] }),
      notes: values.text('notes'),
    })
    close()
  }
  return (
    <ActionForm submit="Save version" onCancel={close} action={save}>
      {version.inputColumn !== null && <ValueField {...input} required />}
      <ValueField {...expected} />
      {others.map((other) => (
        <ValueField key={other.name} {...other} />
      ))}
      <TextField name="notes" label="Notes" placeholder="Why this version exists" />
      {latest && <ItemConflict latest={latest} isNew={!item} goOn={() => setTarget(latest)} />}
      {!latest && target.version.id !== version.id && (
        <p role="status" className="text-muted">
          This will {target.item ? `change item ${target.item.sequence} of` : 'add an item to'} v{target.version.number}
          .
        </p>
      )}
    </ActionForm>
  )
}

export const AddItem = ({ version }: { version: Version }) => (
  <Dialog wide title="Add an item" about={ABOUT} trigger={<Button icon={Plus}>Add item</Button>}>
    {(close) => <ItemForm version={version} close={close} />}
  </Dialog>
)

export const EditItem = ({ version, item }: { version: Version; item: EditableItem }) => (
  <Dialog
    wide
    title={`Edit item ${item.sequence} of v${version.number}`}
    about={ABOUT}
    trigger={<Button icon={Pencil}>Edit</Button>}
  >
    {(close) => <ItemForm version={version} item={item} close={close} />}
  </Dialog>
)

function RemoveForm({ close, ...opened }: EditTarget & { close(): void }) {
  const { target, latest, setTarget } = useEditTarget(opened)
  const edit = useEdit(target.version)
  const item = target.item as ItemSummary
  const later = latest && `v${latest.version.number}`
  return (
    <ActionForm
      danger
      submit="Remove item"
      onCancel={close}
      action={() => edit({ remove: [item.sequence] }).then(close)}
    >
      <ItemFacts version={target.version} item={item} />
      {latest && (
        <ConflictNotice choices={latest.item ? { [`Go on with ${later}`]: () => setTarget(latest) } : {}}>
          The dataset has changed: {later} is active, and{' '}
          {latest.item ? `has this as item\u00a0${latest.item.sequence}.` : 'no longer has this item.'}
        </ConflictNotice>
      )}
    </ActionForm>
  )
}

/** `version` is the one that `item` was read from. */
export const RemoveItem = ({ version, item, inRow }: EditTarget & { item: ItemSummary; inRow?: boolean }) => (
  <Dialog
    title="Remove this item?"
    about={ABOUT}
    trigger={
      inRow ? (
        <Button look="quiet" small icon={Trash2} aria-label={`Remove item ${item.sequence}`} />
      ) : (
        <Button icon={Trash2}>Remove</Button>
      )
    }
  >
    {(close) => <RemoveForm version={version} item={item} close={close} />}
  </Dialog>
)

// Adding, changing and removing an item. Each makes a new version.
import { Pencil, Plus, Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { Button } from '../../ui/button.tsx'
import { Confirm, Dialog } from '../../ui/dialog.tsx'
import { Checkbox, TextArea, TextField } from '../../ui/forms/fields.tsx'
import { Form } from '../../ui/forms/form.tsx'
import type { Values } from '../../ui/forms/values.ts'
import { toast } from '../../ui/toast.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import type { VersionOf } from './version-query.ts'

export const WHOLE_ITEM = graphql(`
  fragment WholeItem on DatasetItem {
    id
    sequence
    input
    inputIsJson
    expected
    expectedIsJson
    columns {
      name
      value
      isJson
    }
  }
`)

const EDIT = graphql(`
  mutation EditDatasetItems($versionId: ID!, $input: EditDatasetItemsInput!) {
    editDatasetItems(versionId: $versionId, input: $input) {
      id
      number
    }
  }
`)

type Item = FragmentOf<typeof WHOLE_ITEM>
type Version = VersionOf<'DatasetVersion'>

const ABOUT = 'This makes a new version, which becomes the active one. Earlier jobs keep the version that they ran.'

function useEdit(version: Version) {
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
function readValue(values: Values, { name, text, isJson = false }: Value) {
  const typed = { value: values.raw(name).replaceAll('\r\n', '\n'), isJson: values.flag(`${name}IsJson`) }
  return typed.value === (text ?? '').replace(/\r\n?/g, '\n') && typed.isJson === isJson ? undefined : typed
}

function ItemForm({ version, item, close }: { version: Version; item?: Item; close(): void }) {
  const edit = useEdit(version)
  const input = { name: 'input', label: 'Input', text: item?.input, isJson: item?.inputIsJson }
  const expected = { name: 'expected', label: 'Expected', text: item?.expected, isJson: item?.expectedIsJson }
  const others = version.columns.map(({ name }, index) => {
    const cell = item?.columns.find((column) => column.name === name)
    return { name: `column${index}`, label: name, text: cell?.value, isJson: cell?.isJson }
  })
  async function save(values: Values) {
    const [newInput, newExpected] = [input, expected].map((value) => readValue(values, value))
    const fields = {
      ...(newInput && { input: newInput.value, inputIsJson: newInput.isJson }),
      ...(newExpected && { expected: newExpected.value, expectedIsJson: newExpected.isJson }),
      columns: others.flatMap((other) => {
        const cell = readValue(values, other)
        return cell ? { name: other.label, ...cell } : []
      }),
    }
    await edit({
      ...(item ? { change: [{ sequence: item.sequence, ...fields }] } : { add: [fields] }),
      notes: values.text('notes'),
    })
    close()
  }
  return (
    <Form submit="Save version" onCancel={close} action={save}>
      {version.inputColumn !== null && <ValueField {...input} required />}
      <ValueField {...expected} />
      {others.map((other) => (
        <ValueField key={other.name} {...other} />
      ))}
      <TextField name="notes" label="Notes" placeholder="Why this version exists" />
    </Form>
  )
}

export const AddItem = ({ version }: { version: Version }) => (
  <Dialog wide title="Add an item" about={ABOUT} trigger={<Button icon={Plus}>Add item</Button>}>
    {(close) => <ItemForm version={version} close={close} />}
  </Dialog>
)

export const EditItem = ({ version, item }: { version: Version; item: Item }) => (
  <Dialog wide title={`Edit item ${item.sequence}`} about={ABOUT} trigger={<Button icon={Pencil}>Edit</Button>}>
    {(close) => <ItemForm version={version} item={item} close={close} />}
  </Dialog>
)

export function RemoveItem({ version, sequence, inRow }: { version: Version; sequence: number; inRow?: boolean }) {
  const edit = useEdit(version)
  return (
    <Confirm
      title={`Remove item ${sequence}?`}
      about={ABOUT}
      verb="Remove item"
      action={() => edit({ remove: [sequence] })}
      trigger={
        inRow ? (
          <Button look="quiet" small icon={Trash2} aria-label={`Remove item ${sequence}`} />
        ) : (
          <Button icon={Trash2}>Remove</Button>
        )
      }
    />
  )
}

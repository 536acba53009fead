// Adding, changing and removing an item. Each makes a new version.
import { Pencil, Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { mutate } from '../../../api/client.ts'
import { graphql, type Schema } from '../../../api/graphql.ts'
import { Button } from '../../../ui/controls/button.tsx'
import { Dialog } from '../../../ui/overlays/dialog.tsx'
import { ConflictNotice } from '../../../ui/forms/conflict.tsx'
import { AttachmentField, readAttachmentField } from '../../../ui/forms/dataset/attachment-field.tsx'
import { Select, TextArea, TextField } from '../../../ui/forms/fields.tsx'
import { ActionForm } from '../../../ui/forms/form.tsx'
import type { FormValues } from '../../../ui/forms/values.ts'
import { toast } from '../../../ui/overlays/toast.tsx'
import { useUrlState } from '../../../ui/navigation/url-state.ts'
import { ItemFacts, useEditTarget, type EditableItem, type ItemSummary, type EditTarget } from './edit-target.tsx'
import { ChecksField, formatChecks, readTurnFields, TurnFields } from './scenario-fields.tsx'
import { readValue, ValueField, type Value } from './value-field.tsx'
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

const KINDS = { input: 'One message', turns: 'A conversation', goal: 'A goal for a simulated user' }
type Kind = keyof typeof KINDS

const findKind = (item: EditableItem): Kind => (item.turns ? 'turns' : item.goal === null ? 'input' : 'goal')

const countConversations = ({ roles }: Version) => (roles.turns?.count ?? 0) + (roles.goal?.count ?? 0)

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
  const hasOnlyConversations = countConversations(version) === version.itemCount
  const first = item ? findKind(item) : !hasOnlyConversations ? 'input' : version.roles.turns ? 'turns' : 'goal'
  const [kind, setKind] = useState(first)
  const input = {
    name: 'input',
    label: 'Input',
    ...(first === 'input' && { text: item?.input, isJson: item?.inputIsJson }),
  }
  const goal = { name: 'goal', label: 'Goal', text: item?.goal }
  const checks = { name: 'checks', label: 'Checks', text: formatChecks(item?.checks) }
  const expected = { name: 'expected', label: 'Expected', text: item?.expected, isJson: item?.expectedIsJson }
  const others = version.columns.map(({ name }, index) => {
    const cell = item?.columns.find((column) => column.name === name)
    return { name: `column${index}`, label: name, text: cell?.value, isJson: cell?.isJson }
  })
  async function save(values: FormValues) {
    const read = (value: Value) => readValue(values, target.item ? value : { ...value, text: null, isJson: false })
    // The fields of the other kinds are not in the form, so they read as emptied.
    const [newInput, newExpected, newGoal, newChecks] = [input, expected, goal, checks].map(read)
    const turns = readTurnFields(values, item?.turns)
    const fields = {
      ...(newInput && { input: newInput.value, inputIsJson: newInput.isJson }),
      ...(newExpected && { expected: newExpected.value, expectedIsJson: newExpected.isJson }),
      ...((turns.isEdited || !target.item) && { turns: turns.typed }),
      ...(newGoal && { goal: newGoal.value }),
      ...(newChecks && { checks: newChecks.value }),
      columns: others.flatMap((other) => {
        const cell = read(other)
        return cell ? { name: other.label, ...cell } : []
      }),
    }
    await edit({
      ...(target.item ? { change: [{ sequence: target.item.sequence, ...fields }] } : { add: [fields] }),
      attachments: await readAttachmentField(values),
      notes: values.text('notes'),
    })
    close()
  }
  return (
    <ActionForm submit="Save version" onCancel={close} action={save}>
      <Select
        name="kind"
        label="Kind"
        value={kind}
        onChange={(event) => setKind(event.target.value as Kind)}
        options={Object.entries(KINDS)}
      />
      {kind === 'input' && (version.inputColumn !== null || hasOnlyConversations) && (
        <ValueField {...input} required rows={4} />
      )}
      {kind === 'turns' && <TurnFields turns={item?.turns} />}
      {kind === 'goal' && (
        <TextArea
          name={goal.name}
          label={goal.label}
          defaultValue={goal.text}
          required
          rows={4}
          hint="What the user wants, and what they know. The agent never sees it."
        />
      )}
      {kind !== 'goal' && <AttachmentField />}
      <ValueField {...expected} />
      {others.map((other) => (
        <ValueField key={other.name} {...other} />
      ))}
      <ChecksField {...checks} />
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

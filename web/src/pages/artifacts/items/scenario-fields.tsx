// The fields for an item's turns and checks.
import { Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { Button } from '../../../ui/controls/button.tsx'
import { Disclosure, TextArea } from '../../../ui/forms/fields.tsx'
import type { FormValues } from '../../../ui/forms/values.ts'
import type { EditableItem } from './edit-target.tsx'
import { readValue, ValueField, type Value } from './value-field.tsx'

type Turns = EditableItem['turns'] | undefined

export const formatChecks = (checks: EditableItem['checks'] = []) => checks.map(({ yaml }) => `- ${yaml}`).join('\n')

export const ChecksField = ({ name, label, text }: Value) => (
  <Disclosure title={label} open={Boolean(text) || undefined}>
    <TextArea
      name={name}
      label={`${label}, as YAML or JSON`}
      defaultValue={text}
      mono
      placeholder={'- { type: CONTAINS, value: refund }\n- use: LABEL'}
    />
  </Disclosure>
)

/** `id` is a turn's first place in the list, which it keeps when others are removed. */
function describeTurn(turns: Turns, id: number, number: number) {
  const turn = turns?.[id]
  return {
    user: { name: `user${id}`, label: `Turn ${number}`, text: turn?.user, isJson: turn?.userIsJson },
    checks: { name: `checks${id}`, label: `Checks of turn ${number}`, text: formatChecks(turn?.checks) },
  }
}

export function TurnFields({ turns }: { turns: Turns }) {
  const [ids, setIds] = useState(turns?.map((_, index) => index) ?? [0])
  const [nextId, setNextId] = useState(ids.length)
  function add() {
    setIds([...ids, nextId])
    setNextId(nextId + 1)
  }
  return (
    <div className="flex flex-col gap-3">
      {ids.map((id, index) => {
        const { user, checks } = describeTurn(turns, id, index + 1)
        return (
          <div key={id} className="card flex items-start gap-2 p-3">
            <input type="hidden" name="turn" value={id} />
            <div className="flex min-w-0 flex-1 flex-col gap-2">
              <ValueField {...user} required />
              <ChecksField {...checks} />
            </div>
            <Button
              look="quiet"
              small
              icon={Trash2}
              aria-label={`Remove turn ${index + 1}`}
              disabled={ids.length === 1}
              onClick={() => setIds(ids.filter((other) => other !== id))}
            />
          </div>
        )
      })}
      <div>
        <Button small icon={Plus} onClick={add}>
          Add a turn
        </Button>
      </div>
    </div>
  )
}

/** `isEdited` says whether they differ from `turns`. */
export function readTurnFields(values: FormValues, turns: Turns) {
  const ids = values.all('turn').map(Number)
  let isEdited = ids.join() !== (turns ?? []).map((_, index) => index).join()
  const typed = ids.map((id, index) => {
    const { user, checks } = describeTurn(turns, id, index + 1)
    const [newUser, newChecks] = [readValue(values, user), readValue(values, checks)]
    isEdited ||= Boolean(newUser ?? newChecks)
    return {
      user: newUser?.value ?? user.text ?? '',
      userIsJson: newUser?.isJson ?? user.isJson,
      checks: newChecks?.value ?? checks.text,
    }
  })
  return { typed, isEdited }
}

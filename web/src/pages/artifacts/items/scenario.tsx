// An item's turns, goal and checks.
import { jsonToText, parseJson, type JsonObject } from '@broks-forge/sdk/json'
import { ListChecks } from 'lucide-react'
import { MessageBlock } from '../../../ui/display/message.tsx'
import { TextBlock } from '../../../ui/display/text.tsx'
import type { EditableItem } from './edit-target.tsx'

type Checks = EditableItem['checks']

function Check({ name, json }: Checks[number]) {
  const { label, type, use, ...options } = parseJson(json) as JsonObject
  const kind = use === undefined ? label !== undefined && jsonToText(type ?? '') : "the profile's metric"
  return (
    <li className="flex gap-2">
      <ListChecks className="mt-0.5 shrink-0 text-muted" />
      <div className="min-w-0 wrap-anywhere">
        <span className="font-medium">{name}</span> {kind && <span className="text-muted">{kind}</span>}
        {Object.entries(options).map(([option, value]) => (
          <div key={option} className="max-h-40 overflow-auto font-mono text-xs leading-5 whitespace-pre-wrap">
            <span className="text-muted">{option}:</span> {jsonToText(value)}
          </div>
        ))}
      </div>
    </li>
  )
}

const CheckList = ({ label, checks }: { label: string; checks: Checks }) => (
  <ul aria-label={label} className="flex flex-col gap-1.5">
    {checks.map((check, index) => (
      <Check key={index} {...check} />
    ))}
  </ul>
)

/** What the agent is asked: an input, the turns of a conversation, or a goal. */
export function ItemRequest({ input, turns, goal }: Pick<EditableItem, 'input' | 'turns' | 'goal'>) {
  if (goal !== null) return <TextBlock label="Goal of the simulated user">{goal}</TextBlock>
  if (!turns) return input !== null && <MessageBlock label="Input" text={input} />
  return turns.map(({ user, checks }, index) => (
    <div key={index} className="flex flex-col gap-2">
      <MessageBlock label={`Turn ${index + 1}`} text={user} />
      {checks.length > 0 && (
        <div className="pl-3">
          <CheckList label={`Checks of turn ${index + 1}`} checks={checks} />
        </div>
      )}
    </div>
  ))
}

export const ItemChecks = ({ checks }: { checks: Checks }) =>
  checks.length > 0 && (
    <div>
      <div className="mb-1 text-xs font-medium text-muted">Checks</div>
      <CheckList label="Checks" checks={checks} />
    </div>
  )

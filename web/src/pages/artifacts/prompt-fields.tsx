import { capitalize } from '@broks-forge/sdk/format'
import { CONVERSATION_PLACE, PROMPT_ROLES } from '@broks-forge/sdk/prompt'
import { ArrowUp, Plus, X } from 'lucide-react'
import { useState } from 'react'
import { Button } from '../../ui/controls/button.tsx'
import { Options, Select, TextArea } from '../../ui/forms/fields.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import type { VersionOfType } from './version-query.ts'

/** The role of the conversation's place. */
const PLACE = ''
const ROLE_OPTIONS = [
  ...PROMPT_ROLES.map((role) => [role, capitalize(role)] as const),
  [PLACE, 'The conversation'] as const,
]

export function readPromptFields(values: FormValues) {
  const read = (name: string) => values.raw(name).replaceAll('\r\n', '\n')
  const notes = values.text('notes')
  if (values.raw('form') !== 'messages') return { template: read('template'), notes }
  const messages = values
    .all('role')
    .map((role, index) =>
      role ? { role, content: read(`messages[${index}].content`) } : { content: CONVERSATION_PLACE },
    )
  return { messages, notes }
}

type Prompt = VersionOfType<'PromptVersion'>

function MessageFields({ from }: { from: Prompt['messages'] | undefined }) {
  const [rows, setRows] = useState(() =>
    (from ?? [{ role: 'system', content: '' }]).map(({ role, content }, key) => ({
      key,
      role: role ?? PLACE,
      content: role ? content : '',
    })),
  )
  const add = () => setRows([...rows, { key: Math.max(...rows.map(({ key }) => key)) + 1, role: 'user', content: '' }])
  return (
    <div className="flex flex-col gap-3">
      {rows.map((row, index) => {
        const change = (changed: Partial<typeof row>) => setRows(rows.with(index, { ...row, ...changed }))
        const name = `message ${index + 1}`
        return (
          <div key={row.key} className="flex flex-col gap-1">
            <div className="flex items-center gap-1">
              <select
                name="role"
                aria-label={`Role of ${name}`}
                className="control mr-auto w-44"
                value={row.role}
                onChange={(event) => change({ role: event.target.value })}
              >
                <Options options={ROLE_OPTIONS} />
              </select>
              {index > 0 && (
                <Button
                  look="quiet"
                  small
                  icon={ArrowUp}
                  aria-label={`Move ${name} up`}
                  onClick={() => setRows(rows.toSpliced(index, 1).toSpliced(index - 1, 0, row))}
                />
              )}
              {rows.length > 1 && (
                <Button
                  look="quiet"
                  small
                  icon={X}
                  aria-label={`Remove ${name}`}
                  onClick={() => setRows(rows.toSpliced(index, 1))}
                />
              )}
            </div>
            {row.role !== PLACE && (
              <textarea
                name={`messages[${index}].content`}
                aria-label={`Text of ${name}`}
                required
                rows={index === 0 ? 6 : 2}
                spellCheck={false}
                className="control h-auto py-1.5 font-mono text-xs leading-5"
                value={row.content}
                onChange={(event) => change({ content: event.target.value })}
              />
            )}
          </div>
        )
      })}
      <div>
        <Button small icon={Plus} onClick={add}>
          Add a message
        </Button>
      </div>
      <p className="text-xs text-muted">
        {
          '{{input}} and {{column}} are filled from each item. With no place and no {{input}}, the conversation goes last.'
        }
      </p>
    </div>
  )
}

export function PromptFields({ from }: { from: Prompt | undefined }) {
  const [form, setForm] = useState(from?.messages ? 'messages' : 'text')
  return (
    <>
      <Select
        name="form"
        label="Written as"
        value={form}
        onChange={(event) => setForm(event.target.value)}
        options={[
          ['text', 'A text'],
          ['messages', 'Chat messages'],
        ]}
      />
      {/* Both stay on the page, so that a look at the other loses nothing that was typed. */}
      <fieldset hidden={form !== 'text'} disabled={form !== 'text'}>
        <TextArea
          name="template"
          label="Template"
          required
          mono
          rows={12}
          defaultValue={from?.template}
          hint="{{input}} and {{column}} are filled from each item. With neither, the input is appended."
        />
      </fieldset>
      <fieldset hidden={form !== 'messages'} disabled={form !== 'messages'}>
        <MessageFields from={from?.messages ?? (from && [{ role: 'system', content: from.template }])} />
      </fieldset>
    </>
  )
}

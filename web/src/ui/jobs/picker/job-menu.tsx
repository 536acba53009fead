import { Command } from 'cmdk'
import { Check, Search } from 'lucide-react'
import { useState, type KeyboardEvent, type ReactNode } from 'react'
import { Chip } from '../../controls/chip.tsx'
import { Pager } from '../../controls/pager.tsx'
import { useProject } from '../../navigation/workspace.ts'
import { SEARCH_HINT, useJobChoices } from './job-choices.ts'
import { JobLine } from './job-line.tsx'

export interface MenuProps {
  value: string | undefined
  choose(value: string): void
  /** The texts of choices that are not jobs, by their values. They come first. */
  others?: Record<string, string> | undefined
  /** The list opens on this agent's jobs, which are few among a busy project's. */
  agent?: string | undefined
  /** A job that is not offered. */
  without?: string | undefined
}

/** Enter on a button presses it, and does not choose the marked job. */
const stopEnterPropagation = (event: KeyboardEvent) => event.key === 'Enter' && event.stopPropagation()

export function JobMenu({ value, choose, others = {}, agent, without }: MenuProps) {
  const project = useProject().id
  const [owner, setOwner] = useState(agent ?? project)
  const [typed, setTyped] = useState('')
  const [marked, mark] = useState(value)
  const { jobs = [], isCurrent, note, pager } = useJobChoices(owner, typed)
  const fixed = typed.trim() === '' ? Object.entries(others) : []
  const offered = jobs.filter(({ id }) => id !== without)
  const ids = [...fixed.map(([id]) => id), ...offered.flatMap(({ id, lacksRuns }) => (lacksRuns ? [] : id))]
  const row = (id: string, content: ReactNode) => (
    <Command.Item
      key={id}
      value={id}
      disabled={!ids.includes(id)}
      onSelect={() => choose(id)}
      className="popup-item h-auto min-h-8 aria-disabled:cursor-default aria-disabled:text-muted"
    >
      <Check className={id === value ? 'text-accent' : 'invisible'} />
      {content}
    </Command.Item>
  )
  return (
    <Command
      label="Search jobs"
      shouldFilter={false}

      // Results come in after the typing, and Enter must then choose the first of them.
      value={ids.find((id) => id === marked) ?? ids[0] ?? ''}
      onValueChange={mark}
      className="flex min-h-0 flex-col"
    >
      <div className="flex items-center gap-1 border-b pr-1 pl-3">
        <Search className="mr-1 text-muted" />
        <Command.Input
          autoFocus
          value={typed}
          onValueChange={setTyped}
          // The list is still that of an earlier text.
          onKeyDown={(event) => event.key === 'Enter' && !isCurrent && event.preventDefault()}
          placeholder={SEARCH_HINT}
          className="h-10 min-w-0 flex-1 outline-none"
        />
        {agent && (
          <div onKeyDown={stopEnterPropagation} className="flex gap-1">
            <Chip isOn={owner === agent} onClick={() => setOwner(agent)}>
              This agent
            </Chip>
            <Chip isOn={owner === project} onClick={() => setOwner(project)}>
              All agents
            </Chip>
          </div>
        )}
      </div>
      <Command.List label="Jobs" aria-busy={!isCurrent} className="max-h-80 overflow-y-auto p-1">
        {fixed.map(([id, text]) => row(id, text))}
        {offered.map((job) => row(job.id, <JobLine {...job} />))}
      </Command.List>
      {offered.length === 0 && (
        <p role="status" className="px-3 pt-1 pb-3 text-muted">
          {note}
        </p>
      )}
      <div onKeyDown={stopEnterPropagation} className="border-t p-1.5 empty:hidden">
        {pager && <Pager {...pager} />}
      </div>
    </Command>
  )
}

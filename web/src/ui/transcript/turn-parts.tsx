// What an agent did in a turn besides replying. Each entry is a line, which opens to show it whole.
import { formatCount } from '@broks-forge/sdk/format'
import { indentJson } from '@broks-forge/sdk/json'
import clsx from 'clsx'
import { Braces, Brain, ChevronRight, FileText, Wrench, type LucideIcon } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { LongText } from './long-text.tsx'
import type { Turn } from './transcript.ts'

const PREVIEW_LENGTH = 200

interface EntryProps {
  icon: LucideIcon
  name: string
  preview: string
  /** A second line. */
  outcome?: string
  isProse?: boolean
  children: ReactNode
}

function Entry({ icon: Icon, name, preview, outcome, isProse, children }: EntryProps) {
  const [isOpen, setOpen] = useState(false)
  const face = !isProse && 'font-mono'
  return (
    <li>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary className="grid list-none grid-cols-[auto_minmax(0,1fr)_auto] items-center gap-x-2 rounded-md px-2.5 py-1.5 text-xs hover:bg-hover">
          <Icon className="size-3.5 text-muted" />
          <span className={clsx(isOpen ? 'wrap-anywhere' : 'truncate', face)}>
            <span className="font-semibold">{name}</span>{' '}
            {!isOpen && <span className="text-muted">{preview.slice(0, PREVIEW_LENGTH)}</span>}
          </span>
          <ChevronRight className={clsx('size-3.5 text-muted', isOpen && 'rotate-90')} />
          {outcome !== undefined && !isOpen && (
            <span className={clsx('col-start-2 truncate text-muted', face)}>→ {outcome.slice(0, PREVIEW_LENGTH)}</span>
          )}
        </summary>
        {isOpen && <div className="flex flex-col gap-1 pr-2.5 pb-2 pl-8">{children}</div>}
      </details>
    </li>
  )
}

const [FIRST_ENTRIES, MORE_ENTRIES] = [8, 200]

interface ListProps<Value> {
  label: string
  values: Value[] | null
  /** Why there may be more than these. */
  gap?: string | null
  /** Says that the other side of a comparison has others. */
  differs?: boolean | undefined
  children(value: Value, index: number): ReactNode
}

function EntryList<Value>({ label, values, gap, differs, children }: ListProps<Value>) {
  const [shown, setShown] = useState(FIRST_ENTRIES)
  if (!values?.length) return gap ? <Unknown>{`${label} are not known. ${gap}`}</Unknown> : null
  const hidden = values.length - shown
  return (
    <div className="min-w-0">
      <div className="mb-1 text-xs font-medium text-muted">
        {label}
        {values.length > 1 && ` (${formatCount(values.length)})`}
        {differs && <span className="text-accent"> differ</span>}
      </div>
      <ol aria-label={label} className={clsx('divide-y rounded-md border', differs && 'border-accent')}>
        {values.slice(0, shown).map(children)}
      </ol>
      {hidden > 0 && (
        <button type="button" className="link mt-1 text-xs font-medium" onClick={() => setShown(shown + MORE_ENTRIES)}>
          Show {formatCount(Math.min(hidden, MORE_ENTRIES))} more
        </button>
      )}
      {gap && <Unknown>{`There may be others. ${gap}`}</Unknown>}
    </div>
  )
}

const Unknown = ({ children }: { children: string }) => <p className="text-xs text-muted italic">{children}</p>

const Labelled = ({ label, json }: { label: string; json: string }) => (
  <>
    <div className="text-xs font-medium text-muted">{label}</div>
    <LongText mono text={indentJson(json)} />
  </>
)

interface PartProps {
  turn: Turn
  /** The parts in which it differs from the other side's. */
  changed?: readonly string[] | undefined
}

export const ToolCalls = ({ turn, changed }: PartProps) => (
  <EntryList
    label="Tool calls"
    values={turn.toolCalls ?? turn.toolCallsSeen}
    gap={turn.toolCallsGap}
    differs={changed?.includes('TOOL_CALLS')}
  >
    {({ name, arguments: given, result }, index) => (
      <Entry
        key={index}
        icon={Wrench}
        name={name}
        preview={given === 'null' ? '' : given}
        outcome={result ?? undefined}
      >
        {given === 'null' ? (
          <Unknown>Its arguments were not reported.</Unknown>
        ) : (
          <Labelled label="Arguments" json={given} />
        )}
        {result === null ? <Unknown>Its result was not reported.</Unknown> : <Labelled label="Result" json={result} />}
      </Entry>
    )}
  </EntryList>
)

export const Documents = ({ turn, changed }: PartProps) => (
  <EntryList
    label="Documents"
    values={turn.documents ?? turn.documentsSeen}
    gap={turn.documentsGap}
    differs={changed?.includes('DOCUMENTS')}
  >
    {({ id, text }, index) => (
      <Entry key={index} icon={FileText} name={id ?? 'No id'} preview={text ?? ''} isProse>
        {text === null ? <Unknown>Only its id was reported.</Unknown> : <LongText text={text} />}
      </Entry>
    )}
  </EntryList>
)

export const ExtractedValues = ({ turn, changed }: PartProps) => (
  <EntryList label="Extracted values" values={turn.extracted} differs={changed?.includes('EXTRACTED')}>
    {({ name, value }) => (
      <Entry key={name} icon={Braces} name={name} preview={value}>
        <LongText mono text={indentJson(value)} />
      </Entry>
    )}
  </EntryList>
)

export const Reasoning = ({ text }: { text: string }) => (
  <ul className="rounded-md border border-dashed">
    <Entry icon={Brain} name="Reasoning (not graded)" preview={text} isProse>
      <LongText text={text} />
    </Entry>
  </ul>
)

/** For a single reply, which is not shown as a chat. */
export const ReplyParts = (props: PartProps) => (
  <>
    <ToolCalls {...props} />
    <Documents {...props} />
    {props.turn.documents?.length === 0 && <p className="text-xs text-muted">No documents were retrieved.</p>}
    <ExtractedValues {...props} />
  </>
)

import { ChevronRight } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Schema } from '../../api/graphql.ts'
import { PatternLink } from '../navigation/links.tsx'
import { SeverityLabel } from './severity.tsx'
import { DescriptionList } from '../display/text.tsx'

interface Props {
  severity: Schema<'Severity'>
  title: string
  /** Follows the title, in a quieter colour. */
  note: string | false
  text: string
  aside: ReactNode
  startsOpen: boolean
  facts: [name: string, value: ReactNode][]
  pattern: { id: string; title: string }
}

/** A row of a list that is ranked by severity. It opens to show its facts. */
export const RankedRow = ({ severity, title, note, text, aside, startsOpen, facts, pattern }: Props) => (
  <li>
    <details open={startsOpen} className="group">
      <summary className="grid list-none grid-cols-[5rem_minmax(0,1fr)_auto_1rem] items-start gap-x-2 px-4 py-2.5 hover:bg-hover">
        <SeverityLabel severity={severity} />
        <span className="wrap-anywhere">
          <span className="font-semibold">{title}</span>
          {note && <span className="text-muted"> · {note}</span>}
          <span className="mt-0.5 block max-w-4xl">{text}</span>
        </span>
        {aside}
        <ChevronRight className="mt-0.5 text-muted transition-transform group-open:rotate-90" />
      </summary>
      <div className="max-w-5xl pt-1 pr-4 pb-4 pl-26">
        <DescriptionList rows={[...facts, ['Pattern', <PatternLink id={pattern.id}>{pattern.title}</PatternLink>]]} />
      </div>
    </details>
  </li>
)

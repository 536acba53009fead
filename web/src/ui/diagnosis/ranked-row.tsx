import { ChevronRight } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import type { Schema } from '../../api/graphql.ts'
import { PatternLink } from '../navigation/links.tsx'
import { describeDoubt, Provenance } from '../record/provenance.tsx'
import { SeverityLabel } from './severity.tsx'
import { DescriptionList } from '../display/text.tsx'

interface Props {
  severity: Schema<'Severity'>
  title: string
  /** Follows the title, in a quieter colour. */
  note: string | false
  text: string
  aside?: ReactNode
  provenance: ComponentProps<typeof Provenance>
  startsOpen: boolean
  facts: [name: string, value: ReactNode][]
  pattern: { id: string; title: string }
}

/** A row of a list that is ranked by severity. It opens to show its facts. */
export function RankedRow({ severity, title, note, text, aside, provenance, startsOpen, facts, pattern }: Props) {
  const doubt = describeDoubt(provenance)
  return (
    <li>
      <details open={startsOpen} className="group">
        <summary className="grid list-none grid-cols-[5rem_minmax(0,1fr)_auto_1rem] items-start gap-x-2 px-4 py-2.5 hover:bg-hover">
          <SeverityLabel severity={severity} />
          <span className="wrap-anywhere max-sm:order-last max-sm:col-span-full max-sm:mt-1">
            <span className="font-semibold">{title}</span>
            {note && <span className="text-muted"> · {note}</span>}
            <span className="mt-0.5 block max-w-4xl">
              {text} {doubt && <em className="text-xs whitespace-nowrap text-muted">({doubt})</em>}
            </span>
          </span>
          <span className="col-start-3">{aside}</span>
          <ChevronRight className="mt-0.5 text-muted transition-transform group-open:rotate-90" />
        </summary>
        <div className="flex max-w-5xl flex-col gap-2.5 px-4 pt-1 pb-4 sm:pl-26">
          <DescriptionList rows={[...facts, ['Pattern', <PatternLink id={pattern.id}>{pattern.title}</PatternLink>]]} />
          <div>
            <Provenance {...provenance}>Basis and references</Provenance>
          </div>
        </div>
      </details>
    </li>
  )
}

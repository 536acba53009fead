// What a statement rests on. It is one click away, but a doubt is said without the click.
import clsx from 'clsx'
import { Info } from 'lucide-react'
import { useId } from 'react'
import type { Schema } from '../../api/graphql.ts'
import { humanizeName } from '../display/format.ts'
import { References, type ReferenceData } from './reference.tsx'

const BASES: Record<Schema<'Basis'>, string> = {
  DERIVED: 'Read from what Forge has stored.',
  INFERRED: 'Inferred: a reading of what is stored, and not a measurement.',
  SUGGESTED: 'Advice, and not a measurement.',
  UNKNOWN: 'Forge has nothing to go on.',
}

const DOUBTS: Partial<Record<Schema<'Basis'>, string>> = {
  INFERRED: 'inferred',
  SUGGESTED: 'suggested',
  UNKNOWN: 'not known',
}

interface Props {
  basis?: Schema<'Basis'>
  confidence?: Schema<'Confidence'> | null
  references?: ReferenceData[]
  /** Why the confidence is what it is. */
  behind?: string
}

/** Empty for a fact with enough data behind it. */
export const describeDoubt = ({ basis, confidence }: Props) =>
  [basis && DOUBTS[basis], confidence === 'LOW' && 'low confidence'].filter(Boolean).join(', ')

/** Follows a sentence, in its line. `children` names the button where it stands alone. */
export function Provenance({ children, ...props }: Props & { children?: string }) {
  const { basis, confidence, references = [], behind = 'from the number of scored items behind it' } = props
  const id = useId()
  if (!basis && !confidence && references.length === 0) return null
  const doubt = describeDoubt(props)
  const anchor = `--provenance-${id.replaceAll(/\W/g, '')}`
  return (
    <>
      <button
        type="button"
        popoverTarget={id}
        title="Basis and references"
        style={{ anchorName: anchor }}
        className={clsx(
          'relative -my-1 inline-flex min-h-6 min-w-6 shrink-0 items-center justify-center gap-1 rounded-md px-1 align-middle font-normal text-muted hover:bg-hover hover:text-ink',
          children ? '-ml-1' : 'text-xs',
        )}
      >
        <Info className="size-3.5" />
        {children ?? (
          <>
            {doubt && <em>{doubt}</em>}
            <span className="sr-only">{doubt && '. '}Basis and references</span>
          </>
        )}
      </button>
      <span
        id={id}
        popover="auto"
        style={{ positionAnchor: anchor }}
        className="popup m-auto max-h-80 w-max max-w-[min(24rem,100vw-1rem)] flex-col gap-2 p-3 text-left font-normal whitespace-normal text-ink [position-area:bottom_span-all] [position-try-fallbacks:flip-block] open:flex supports-[position-area:bottom]:m-1"
      >
        {basis && <span>{BASES[basis]}</span>}
        {confidence && (
          <span>
            {humanizeName(confidence)} confidence, {behind}.
          </span>
        )}
        <References references={references} />
      </span>
    </>
  )
}

import { formatCount } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { useState } from 'react'
import { MAX_TURN_TEXT } from './transcript.ts'

const [FOLDED_LENGTH, FOLDED_LINES] = [600, 12]

/** Folds a long text, since a hundred boxes that each scroll are hard to get past. */
export function LongText({ text, mono }: { text: string; mono?: boolean }) {
  const [isWhole, setWhole] = useState(false)
  const start = text.slice(0, FOLDED_LENGTH).split('\n', FOLDED_LINES).join('\n').toWellFormed()
  const isLong = text.length > start.length + 80
  return (
    <div className={clsx('whitespace-pre-wrap wrap-anywhere', mono && 'font-mono text-xs leading-5')}>
      {text === '' && <span className="text-muted italic">Empty</span>}
      {isLong && !isWhole ? `${start.trimEnd()}…` : text}
      {isWhole && text.length > MAX_TURN_TEXT && (
        <p className="font-sans text-xs text-muted">
          These are the first {formatCount(MAX_TURN_TEXT)} characters. The job's JSON export has the rest.
        </p>
      )}
      {isLong && (
        <button
          type="button"
          aria-expanded={isWhole}
          className="link mt-1 block font-sans text-xs font-medium"
          onClick={({ currentTarget }) => {
            setWhole(!isWhole)
            if (isWhole) requestAnimationFrame(() => currentTarget.scrollIntoView({ block: 'nearest' }))
          }}
        >
          {isWhole ? 'Show less' : 'Show more'}
        </button>
      )}
    </div>
  )
}

export interface WordChange {
  kind: string
  text: string
}

/** In one colour on both sides. Red and green would say "wrong" and "right" here, and often the wrong way round. */
export const HighlightedWords = ({ words }: { words: WordChange[] }) =>
  words.map(({ kind, text }, index) =>
    kind === 'SAME' ? (
      text
    ) : (
      <mark key={index} className="rounded-xs bg-accent-soft font-semibold text-accent">
        {text}
      </mark>
    ),
  )

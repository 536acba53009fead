import { ChevronDown, ChevronUp } from 'lucide-react'
import { Button } from '../controls/button.tsx'

export interface TurnMark {
  number: number
  /** Such as "failed". Empty for a turn with nothing to note. */
  words: string[]
}

/** Goes to any turn, or steps through those that have something to note. */
export function TurnPicker({ marks, current, go }: { marks: TurnMark[]; current: number; go(turn: number): void }) {
  const noted = marks.filter(({ words }) => words.length > 0)
  const step = (direction: string, icon: typeof ChevronUp, to: TurnMark | undefined) => {
    const label = `${direction} turn that failed or differs`
    return (
      <Button
        look="quiet"
        small
        icon={icon}
        aria-label={label}
        title={label}
        aria-disabled={!to}
        onClick={() => to && go(to.number)}
      />
    )
  }
  return (
    <div className="flex items-center gap-1">
      {noted.length > 0 && (
        <>
          {step(
            'Previous',
            ChevronUp,
            noted.findLast(({ number }) => number < current),
          )}
          {step(
            'Next',
            ChevronDown,
            noted.find(({ number }) => number > current),
          )}
        </>
      )}
      <select
        aria-label="Go to turn"
        className="control h-7 w-40 text-xs"
        value={current}
        onChange={({ target }) => go(Number(target.value))}
      >
        {marks.map(({ number, words }) => (
          <option key={number} value={number}>
            Turn {number}
            {words.length > 0 && `: ${words.join(', ')}`}
          </option>
        ))}
      </select>
    </div>
  )
}

// One conversation, or two side by side with their turns in line.
import { formatList, pluralize } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { memo, useEffect, useRef, useState, type ReactNode } from 'react'
import { useEventListener } from '../../api/use-event-listener.ts'
import { Notice, StatusLabel, Tag } from '../display/status.tsx'
import { formatMetricLabel } from '../../api/metric-names.ts'
import type { Criterion } from '../jobs/score-list.tsx'
import type { WordChange } from './long-text.tsx'
import { AgentReply, Ending, UserMessage } from './messages.tsx'
import type { Transcript } from './transcript.ts'
import { TurnPicker } from './turn-picker.tsx'

export interface ChatSide {
  /** In a comparison. */
  name?: 'Baseline' | 'Candidate'
  transcript: Transcript
  criteria: Criterion[]
  /** What the agent failed with. */
  error: string | null
}

const PART_NAMES = {
  ANSWERED: 'being answered',
  INPUT: 'message',
  OUTPUT: 'reply',
  TOOL_CALLS: 'tool calls',
  DOCUMENTS: 'documents',
  EXTRACTED: 'values',
  RESULTS: 'checks',
}

interface TurnChange {
  number: number
  parts: (keyof typeof PART_NAMES)[]
  outputDiff: WordChange[] | null
}

const countTurns = ({ transcript: { turns, ending } }: ChatSide) =>
  (turns?.length ?? 0) + Number(ending === 'AGENT_FAILED')

function readTurn(side: ChatSide, number: number) {
  const turn = side.transcript.turns?.[number - 1]
  const isUnanswered = !turn && number === countTurns(side)
  return {
    turn,
    isUnanswered,
    said: isUnanswered ? side.transcript.unanswered : turn?.input,
    hasFailed:
      isUnanswered || Boolean(turn?.failedMetrics.length || turn?.results.some(({ passed }) => passed === false)),
  }
}

/** In a narrow panel the columns are stacked, and each says whose it is. */
const Columns = ({ sides, children }: { sides: ChatSide[]; children(side: ChatSide): ReactNode }) => (
  <div className={clsx('grid gap-x-5 gap-y-3', sides.length > 1 && '@xl:grid-cols-2')}>
    {sides.map((side) => (
      <div
        key={side.name ?? ''}
        role={side.name && 'group'}
        aria-label={side.name}
        className={clsx('flex min-w-0 flex-col gap-2', side.name && '@max-xl:border-l-2 @max-xl:pl-3')}
      >
        {side.name && <div className="text-xs font-semibold @xl:hidden">{side.name}</div>}
        {children(side)}
      </div>
    ))}
  </div>
)

interface RowProps {
  sides: ChatSide[]
  number: number
  change: TurnChange | undefined
}

const TurnRow = memo(function TurnRow({ sides, number, change }: RowProps) {
  const read = sides.map((side) => readTurn(side, number))
  const isShared = read.every(({ said }) => said === read[0]?.said)
  const failed = sides.filter((_, index) => read[index]?.hasFailed)
  const failedIn = failed.length < sides.length ? ` in the ${failed[0]?.name?.toLowerCase()}` : ''
  return (
    <li data-turn={number} aria-label={`Turn ${number}`} className="flex scroll-mt-20 flex-col gap-2 pt-2 pb-3">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1 text-xs">
        <h4 className="font-medium text-muted">Turn {number}</h4>
        {failed.length > 0 && <StatusLabel tone="bad" word={`Failed${failedIn}`} />}
        {change && !change.parts.includes('ANSWERED') && (
          <span className="font-medium text-accent">
            Differs in {formatList(change.parts.map((part) => PART_NAMES[part]))}
          </span>
        )}
        {change?.parts.includes('ANSWERED') && <Tag>Answered on one side only</Tag>}
        <hr className="min-w-4 flex-1" />
      </div>
      {isShared && <UserMessage text={read[0]?.said ?? null} isShared={sides.length > 1} />}
      <Columns sides={sides}>
        {(side) => {
          const { turn, isUnanswered, said } = readTurn(side, number)
          const hidden = side.name === 'Baseline' ? 'ADDED' : 'REMOVED'
          const words = change?.parts.includes('OUTPUT') ? change.outputDiff : null
          return (
            <>
              {!isShared && said !== undefined && <UserMessage text={said} />}
              {turn && (
                <AgentReply
                  turn={turn}
                  all={side.transcript.turns ?? []}
                  criteria={side.criteria}
                  changed={change?.parts}
                  words={words?.filter(({ kind }) => kind !== hidden)}
                />
              )}
              {turn && turn.failedMetrics.length > 0 && (
                <Notice tone="bad">{formatList(turn.failedMetrics.map(formatMetricLabel))} failed in this turn.</Notice>
              )}
              {isUnanswered && <Notice tone="bad">The agent failed on this message. {side.error}</Notice>}
              {said === undefined && <p className="text-xs text-muted italic">This conversation had ended.</p>}
            </>
          )
        }}
      </Columns>
    </li>
  )
})

/** How far below the panel's top a turn is brought, clear of the bar. */
const READING_LINE_PX = 150

/** Opens at the first turn that failed or differs. Give it a `key`, so that another run's opens afresh. */
export function Chat({ sides, changes }: { sides: ChatSide[]; changes?: TurnChange[] | null }) {
  const list = useRef<HTMLOListElement>(null)
  const marks = Array.from({ length: Math.max(...sides.map(countTurns)) }, (_, index) => {
    const number = index + 1
    const change = changes?.find((each) => each.number === number)
    const hasFailed = sides.some((side) => readTurn(side, number).hasFailed)
    return { number, change, words: [hasFailed ? 'failed' : [], change ? 'differs' : []].flat() }
  })
  const planned = Math.max(marks.length, ...sides.map(({ transcript }) => transcript.scriptLength ?? 0))
  const [first] = useState(marks.find(({ words }) => words.length > 0)?.number)
  const [current, setCurrent] = useState(first ?? 1)
  const isJumping = useRef(false)

  useEffect(() => {
    // The panel may still be scrolled to a place in the run before.
    list.current?.closest('.overflow-y-auto')?.scrollTo(0, 0)
    const row = first === undefined ? undefined : list.current?.children[first - 1]
    // The results above stay in view if the turn is there too.
    if (row && row.getBoundingClientRect().bottom > window.innerHeight) {
      isJumping.current = true
      row.scrollIntoView()
    }
  }, [first])

  function go(number: number) {
    setCurrent(number)
    isJumping.current = true
    list.current?.children[number - 1]?.scrollIntoView()
  }

  function followScroll({ target }: Event) {
    if (!list.current || !(target as Node).contains(list.current)) return
    // The last turns cannot reach the top, so a jump's own scroll says nothing of which one is being read.
    if (isJumping.current) return void (isJumping.current = false)
    const rows = [...list.current.children]
    setCurrent(
      Math.max(
        0,
        rows.findLastIndex((row) => row.getBoundingClientRect().top <= READING_LINE_PX),
      ) + 1,
    )
  }
  useEventListener(window, 'scroll', followScroll, { capture: true })

  return (
    <section aria-label="Conversation" className="@container [&_:is(summary,button)]:scroll-mt-20">
      <div className="sticky -top-5 z-10 -mx-5 border-b bg-page px-5 py-1.5">
        <div className="flex min-h-7 items-center justify-between gap-3">
          <h3 className="truncate font-semibold">
            Conversation{' '}
            <span className="font-normal text-muted @max-sm:hidden">
              {planned > marks.length && `${marks.length} of `}
              {pluralize(planned, 'turn')}
            </span>
          </h3>
          {marks.length > 1 && <TurnPicker marks={marks} current={current} go={go} />}
        </div>
        {sides.length > 1 && (
          <div aria-hidden className="mt-1 hidden grid-cols-2 gap-5 text-xs font-semibold @xl:grid">
            {sides.map(({ name }) => (
              <span key={name}>{name}</span>
            ))}
          </div>
        )}
      </div>
      <ol ref={list} aria-label="Turns" className="pt-1">
        {marks.map(({ number, change }) => (
          <TurnRow key={number} sides={sides} number={number} change={change} />
        ))}
      </ol>
      <Columns sides={sides}>{({ transcript }) => <Ending transcript={transcript} />}</Columns>
    </section>
  )
}

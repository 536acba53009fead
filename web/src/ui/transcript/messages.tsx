import { formatDollars, formatDuration, pluralize } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { MessageContent } from '../display/message.tsx'
import { Notice } from '../display/status.tsx'
import { ScoreList, type Criterion } from '../jobs/score-list.tsx'
import { HighlightedWords, LongText, type WordChange } from './long-text.tsx'
import { formatTokens, type Transcript, type Turn } from './transcript.ts'
import { Documents, ExtractedValues, Reasoning, ToolCalls } from './turn-parts.tsx'

/** One that both sides of a comparison were sent stands between them. */
export const UserMessage = ({ text, isShared }: { text: string | null; isShared?: boolean }) => (
  <div
    role="group"
    aria-label="User"
    className={clsx(
      'ml-auto w-fit max-w-[88%] rounded-xl bg-accent-soft px-3 py-2',
      isShared ? '@xl:mr-auto' : 'rounded-br-sm',
    )}
  >
    {text && /^\s*[[{]/.test(text) ? (
      <div className="whitespace-pre-wrap wrap-anywhere">
        <MessageContent text={text} />
      </div>
    ) : (
      <LongText text={text ?? ''} />
    )}
  </div>
)

/** Tells unknown from none. What no turn reports is left out, and not said a hundred times. */
function listFacts(turn: Turn, all: Turn[]) {
  const isMissing = (key: keyof Turn) => turn[key] === null && all.some((other) => other[key] !== null)
  const tokens = formatTokens(turn)
  const unknown = Object.entries({
    'tool calls': isMissing('toolCalls') && !turn.toolCallsGap,
    documents: isMissing('documents') && !turn.documentsGap,
    values: isMissing('extracted'),
    tokens: isMissing('outputTokens') && !tokens,
    cost: isMissing('costUsd'),
  }).flatMap(([name, holds]) => (holds ? name : []))
  return [
    turn.latencyMs === null ? 'Latency not known' : formatDuration(turn.latencyMs),
    tokens && `Tokens: ${tokens}`,
    turn.costUsd !== null && formatDollars(turn.costUsd),
    turn.toolCalls?.length === 0 && 'No tool calls',
    turn.documents?.length === 0 && 'No documents',
    unknown.length > 0 && `Not reported: ${unknown.join(', ')}`,
    turn.truncated && 'Cut off at a token limit',
  ].filter(Boolean)
}

interface ReplyProps {
  turn: Turn
  all: Turn[]
  criteria: Criterion[]
  changed?: readonly string[] | undefined
  words?: WordChange[] | undefined
}

export const AgentReply = ({ turn, all, criteria, changed, words }: ReplyProps) => (
  <>
    {turn.reasoning && <Reasoning text={turn.reasoning} />}
    <ToolCalls turn={turn} changed={changed} />
    <Documents turn={turn} changed={changed} />
    <div>
      <div
        role="group"
        aria-label="Agent"
        className="w-fit max-w-[94%] rounded-xl rounded-bl-sm border bg-sunken px-3 py-2 whitespace-pre-wrap wrap-anywhere"
      >
        {words?.length ? <HighlightedWords words={words} /> : <LongText text={turn.output} />}
      </div>
      <p className="mt-1 text-xs text-muted tabular-nums">{listFacts(turn, all).join(' · ')}</p>
    </div>
    <ExtractedValues turn={turn} changed={changed} />
    <ScoreList label={`Checks of turn ${turn.number}`} results={turn.results} criteria={criteria} />
  </>
)

export function Ending({ transcript: { ending, simulatorFailure, turns } }: { transcript: Transcript }) {
  const length = pluralize(turns?.length ?? 0, 'turn')
  const hidesTools = turns?.length && turns.every(({ toolCalls, toolCallsGap }) => toolCalls === null && !toolCallsGap)
  return (
    <>
      {ending === 'MAX_TURNS' && (
        <Notice tone="warn">
          Stopped at the simulator's limit of {length}. The simulated user had not ended the conversation.
        </Notice>
      )}
      {ending === 'SIMULATOR_FAILED' && (
        <Notice tone="warn">
          The simulated user failed after {length}, so the run cannot pass. {simulatorFailure}
        </Notice>
      )}
      <p className="text-center text-xs text-muted empty:hidden">
        {ending === 'SCRIPT_ENDED' && 'The script ends here.'}
        {ending === 'USER_STOPPED' && 'The simulated user ended the conversation.'}
        {hidesTools ? ' No reply shows whether a tool was called.' : null}
      </p>
    </>
  )
}

export const TextLossNotice = ({ transcript }: { transcript: Transcript | null | undefined }) =>
  transcript?.textLoss && (
    <Notice tone="unknown">
      This run's texts {transcript.textLoss === 'ERASED' ? 'were erased' : 'have expired'}, with any turns, tool calls
      and documents.
    </Notice>
  )

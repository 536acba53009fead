// An item that went wrong, beside what the earlier job made of it. Of a conversation, the turn that failed.
import clsx from 'clsx'
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { formatMetricLabel } from '../../api/metric-names.ts'
import { StatusLabel } from '../../ui/display/status.tsx'
import { OUTCOME_LABELS } from '../../ui/jobs/job-state.ts'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { HighlightedWords, LongText } from '../../ui/transcript/long-text.tsx'
import { summarizeMessage } from '../../ui/display/message.tsx'
import { TextLossNotice, UserMessage } from '../../ui/transcript/messages.tsx'
import { TRANSCRIPT, type Transcript } from '../../ui/transcript/transcript.ts'
import { ReplyParts } from '../../ui/transcript/turn-parts.tsx'

const SIDE = graphql(
  `
    fragment ExampleSide on ItemResult {
      runId
      outcome
      expected
      output
      error
      passed
      failed
      unscored
      results {
        metric
        passed
        detail
      }
      excerpt {
        number
        turnCount
        input
      }
      transcript {
        ...ShownTranscript
      }
    }
  `,
  [TRANSCRIPT],
)

export const EXAMPLE = graphql(
  `
    fragment Example on InvestigationExample {
      run {
        runId: id
        sequence
        outcome
        input(maxLength: 2000)
        output(maxLength: 2000)
        error
        item {
          input(maxLength: 2000)
          expected(maxLength: 2000)
        }
        results {
          metric
          passed
          detail
        }
        excerpt {
          number
          turnCount
          input
        }
        transcript {
          ...ShownTranscript
        }
      }
      compared {
        kind
        turnChanges {
          number
          parts
          outputDiff {
            kind
            text
          }
        }
        baseline {
          ...ExampleSide
        }
        candidate {
          ...ExampleSide
        }
      }
    }
  `,
  [SIDE, TRANSCRIPT],
)

type ExampleData = FragmentOf<typeof EXAMPLE>

interface AnswerProps {
  name: 'Before' | 'After' | 'Answer'
  side: {
    runId: string | null
    outcome: Schema<'RunOutcome'> | null
    output: string | null
    error: string | null
    results: { metric: string; passed: boolean | null; detail: string | null }[]
    transcript: Transcript | null
  } & Partial<Record<'passed' | 'failed' | 'unscored', number>>
  turnNumber: number
  change?: NonNullable<NonNullable<ExampleData['compared']>['turnChanges']>[number] | undefined
}

/** A longer text is folded, which the marks of a diff cannot be. */
const MAX_MARKED_LENGTH = 600

function Answer({ name, side, turnNumber, change }: AnswerProps) {
  const { runId, outcome, error, results, transcript, passed = 0, failed = 0, unscored = 0 } = side
  const turn = transcript?.turns?.[turnNumber - 1]
  const output = transcript?.isConversation ? turn?.output : side.output
  const words = change?.outputDiff?.filter(({ kind }) => kind !== (name === 'Before' ? 'ADDED' : 'REMOVED'))
  const trials = passed + failed + unscored
  return (
    <div role="group" aria-label={name} className="flex min-w-0 flex-col gap-2 p-4">
      <div className="flex flex-wrap items-center gap-x-3">
        <span className="font-semibold">{name}</span>
        {outcome && <StatusLabel {...OUTCOME_LABELS[outcome]} />}
        {trials > 1 && (
          <span className="text-xs text-muted">
            {passed} of {trials} trials passed
          </span>
        )}
        {runId && (
          <OpenLink id={runId} className="link ml-auto text-xs">
            Open the run
          </OpenLink>
        )}
      </div>
      {!outcome && <p className="text-muted">That job did not run the item.</p>}
      <TextLossNotice transcript={transcript} />
      {turn && change?.parts.includes('INPUT') && transcript?.isConversation && <UserMessage text={turn.input} />}
      {turn && <ReplyParts turn={turn} changed={change?.parts} />}
      {output != null && (
        <div className="rounded-md border bg-sunken px-3 py-2 whitespace-pre-wrap wrap-anywhere">
          {output && words?.length && output.length <= MAX_MARKED_LENGTH ? (
            <HighlightedWords words={words} />
          ) : (
            <LongText text={output} />
          )}
        </div>
      )}
      {outcome && transcript?.isConversation && !turn && !error && (
        <p className="text-muted">This conversation had ended.</p>
      )}
      {error && (
        <div className="text-warn">
          <LongText text={error} />
        </div>
      )}
      {results
        .filter((result) => result.passed !== true && (!error || result.detail))
        .map(({ metric, passed: hasPassed, detail }) => (
          <div key={metric} className="text-muted">
            <LongText
              text={`${formatMetricLabel(metric)} ${hasPassed === null ? 'gave no score' : 'failed'}. ${detail ?? ''}`}
            />
          </div>
        ))}
    </div>
  )
}

export function Example({ run, compared }: ExampleData) {
  const { baseline, candidate, turnChanges } = compared ?? {}
  const excerpt = candidate ? candidate.excerpt : run.excerpt
  const turnNumber = excerpt?.number ?? 1
  const shown = { turnNumber, change: turnChanges?.find(({ number }) => number === turnNumber) }
  const expected = candidate?.expected ?? run.item.expected
  const wasExpected = baseline && baseline.expected !== candidate?.expected && (baseline.expected ?? 'nothing')
  return (
    <li aria-label={`Item ${run.sequence}`} className="card min-w-0">
      <div className="flex flex-col gap-1 border-b px-4 py-3">
        <h3 className="text-xs font-medium text-muted">
          Item {run.sequence}
          {excerpt && `, turn ${excerpt.number} of ${excerpt.turnCount}`}
        </h3>
        <div className="font-medium">
          <LongText text={summarizeMessage(excerpt?.input ?? run.item.input ?? run.input) ?? ''} />
        </div>
        <div className="text-muted empty:hidden">
          {expected !== null && <LongText text={`Expected: ${expected}`} />}
          {compared?.kind === 'EDITED' && <p>The item was edited between the two jobs.</p>}
          {wasExpected && <LongText text={`Expected before: ${wasExpected}`} />}
        </div>
      </div>
      <div className={clsx('grid', baseline && 'max-sm:divide-y sm:grid-cols-2 sm:divide-x')}>
        {baseline && <Answer name="Before" side={baseline} {...shown} />}
        <Answer name={baseline ? 'After' : 'Answer'} side={candidate ?? run} {...shown} />
      </div>
    </li>
  )
}

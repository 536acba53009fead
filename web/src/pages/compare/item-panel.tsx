import { formatDuration } from '@broks-forge/sdk/format'
import { useMemo } from 'react'
import { NOTHING_APPLIES } from '@broks-forge/sdk/score-wording'
import { graphql, type FragmentOf, type ResultOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { MessageBlock } from '../../ui/display/message.tsx'
import { OUTCOME_LABELS } from '../../ui/jobs/job-state.ts'
import { CRITERION, ScoreList } from '../../ui/jobs/score-list.tsx'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { SidePanel, type ListPlace } from '../../ui/overlays/side-panel.tsx'
import { StatusLabel } from '../../ui/display/status.tsx'
import { TextBlock } from '../../ui/display/text.tsx'
import { Chat, type ChatSide } from '../../ui/transcript/chat.tsx'
import { HighlightedWords, type WordChange } from '../../ui/transcript/long-text.tsx'
import { TextLossNotice } from '../../ui/transcript/messages.tsx'
import { listRunLevelResults, TRANSCRIPT } from '../../ui/transcript/transcript.ts'
import { ReplyParts } from '../../ui/transcript/turn-parts.tsx'
import { ITEM_KINDS } from './item-kinds.ts'

const SIDE = graphql(
  `
    fragment OpenSide on ItemResult {
      sequence
      input
      expected
      output
      error
      outcome
      passed
      failed
      unscored
      latencyMs
      runId
      transcript {
        ...ShownTranscript
      }
      criteria {
        ...ShownCriterion
      }
      results {
        metric
        passed
        score
        detail
      }
    }
  `,
  [TRANSCRIPT, CRITERION],
)

const ITEM = graphql(
  `
    query ComparedItem($baseline: ID!, $candidate: ID!, $key: String!) {
      comparison(baseline: $baseline, candidate: $candidate) {
        item(key: $key) {
          key
          kind
          turnChanges {
            number
            parts
            outputDiff {
              kind
              text
            }
          }
          baseline(maxLength: 20000) {
            ...OpenSide
          }
          candidate(maxLength: 20000) {
            ...OpenSide
          }
        }
        outputDiff(key: $key) {
          kind
          text
        }
      }
    }
  `,
  [SIDE],
)

interface SideProps {
  name: string
  side: FragmentOf<typeof SIDE> | null
  words: WordChange[] | undefined
  changed: string[] | undefined
  /** The chat below shows what was said. */
  hasChat: boolean
}

function Side({ name, side, words, changed, hasChat }: SideProps) {
  const turn = side?.transcript?.turns?.[0]
  const trials = side ? side.passed + side.failed + side.unscored : 0
  return (
    <section aria-label={name} className="flex min-w-0 flex-col gap-3">
      <div className="flex flex-wrap items-center gap-x-3 border-b pb-1.5">
        <h3 className="font-semibold">{name}</h3>
        {side?.outcome && <StatusLabel {...OUTCOME_LABELS[side.outcome]} />}
        <span className="ml-auto text-xs text-muted tabular-nums">
          {trials > 1 && `${side?.passed} of ${trials} trials passed · `}
          {side?.latencyMs != null && formatDuration(side.latencyMs)}
        </span>
      </div>
      {!side?.outcome && (
        <p className="text-muted">{side ? 'This job did not run the item.' : 'Its dataset lacks the item.'}</p>
      )}
      {side?.error && <TextBlock label={`${name} error`}>{side.error}</TextBlock>}
      <TextLossNotice transcript={side?.transcript} />
      {!hasChat && side?.output != null && (
        <TextBlock label={`${name} output`}>
          {words?.length ? <HighlightedWords words={words} /> : side.output}
        </TextBlock>
      )}
      {!hasChat && turn && <ReplyParts turn={turn} changed={changed} />}
      {side?.outcome === 'UNSCORED' && side.results.length === 0 && <p className="text-warn">{NOTHING_APPLIES}</p>}
      {side && <ScoreList results={listRunLevelResults(side.results, side.transcript)} criteria={side.criteria} />}
      {side?.runId && (
        <OpenLink id={side.runId} className="link w-fit">
          Open the {name.toLowerCase()}'s run
        </OpenLink>
      )}
    </section>
  )
}

/** One block where the two jobs agree on a text, and two where they do not. */
function SharedText({
  label,
  baseline,
  candidate,
}: { label: string } & Record<'baseline' | 'candidate', string | null | undefined>) {
  const texts =
    baseline == null || candidate == null || baseline === candidate
      ? [[label, candidate ?? baseline]]
      : [
          [`${label} in the baseline`, baseline],
          [`${label} in the candidate`, candidate],
        ]
  return texts.map(([name, text]) => text != null && <MessageBlock key={name} label={name ?? ''} text={text} />)
}

type Compared = ResultOf<typeof ITEM>['comparison']

function listChatSides({ baseline, candidate }: NonNullable<Compared['item']>) {
  const sides = (['Baseline', 'Candidate'] as const).flatMap((name): ChatSide[] => {
    const side = name === 'Baseline' ? baseline : candidate
    return side?.transcript?.turns
      ? [{ name, transcript: side.transcript, criteria: side.criteria, error: side.error }]
      : []
  })
  return sides.some(({ transcript }) => transcript.isConversation) ? sides : null
}

function Details({ item, outputDiff }: { item: NonNullable<Compared['item']> } & Pick<Compared, 'outputDiff'>) {
  const { baseline, candidate, turnChanges } = item
  const sides = useMemo(() => listChatSides(item), [item])
  const shared = { changed: turnChanges?.[0]?.parts, hasChat: sides !== null }
  return (
    <>
      <SharedText label="Input" baseline={baseline?.input} candidate={candidate?.input} />
      <SharedText label="Expected" baseline={baseline?.expected} candidate={candidate?.expected} />
      <div className="mt-1 grid grid-cols-[repeat(auto-fit,minmax(min(100%,16rem),1fr))] gap-5">
        <Side name="Baseline" side={baseline} words={outputDiff?.filter(({ kind }) => kind !== 'ADDED')} {...shared} />
        <Side
          name="Candidate"
          side={candidate}
          words={outputDiff?.filter(({ kind }) => kind !== 'REMOVED')}
          {...shared}
        />
      </div>
      {sides && <Chat sides={sides} changes={turnChanges} />}
    </>
  )
}

export function ItemPanel({
  itemKey,
  place,
  close,
  ...jobs
}: {
  baseline: string
  candidate: string
  itemKey: string
  place: ListPlace | undefined
  close(): void
}) {
  const read = useApiQuery(ITEM, { ...jobs, key: itemKey })
  const found = read.data?.comparison.item
  const title = found ? (
    <>
      Item {(found.candidate ?? found.baseline)?.sequence} <StatusLabel {...ITEM_KINDS[found.kind]} />
    </>
  ) : (
    'Item'
  )
  return (
    <SidePanel wide label="Item" title={title} place={place} close={close}>
      <QueryBoundary read={read}>
        {({ comparison: { item, outputDiff } }) =>
          item ? (
            <Details key={item.key} item={item} outputDiff={outputDiff} />
          ) : (
            <p className="text-muted">The comparison has no such item.</p>
          )
        }
      </QueryBoundary>
    </SidePanel>
  )
}

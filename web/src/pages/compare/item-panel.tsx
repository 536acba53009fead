import { formatDuration } from '@broks-forge/sdk/format'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { OUTCOME_LABELS } from '../../ui/jobs/job-state.ts'
import { ScoreList } from '../../ui/jobs/score-list.tsx'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { SidePanel } from '../../ui/overlays/side-panel.tsx'
import { StatusLabel } from '../../ui/display/status.tsx'
import { TextBlock } from '../../ui/display/text.tsx'
import { ITEM_KINDS } from './item-kinds.ts'

const SIDE = graphql(`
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
    results {
      metric
      passed
      score
      detail
    }
  }
`)

const ITEM = graphql(
  `
    query ComparedItem($baseline: ID!, $candidate: ID!, $key: String!) {
      comparison(baseline: $baseline, candidate: $candidate) {
        item(key: $key) {
          kind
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
  words: { kind: string; text: string }[] | undefined
}

/** In one colour on both sides. Red and green would say "wrong" and "right" here, and often the wrong way round. */
const HighlightedWords = ({ words = [] }: Pick<SideProps, 'words'>) =>
  words.map(({ kind, text }, index) =>
    kind === 'SAME' ? (
      text
    ) : (
      <mark key={index} className="rounded-xs bg-accent-soft font-semibold text-accent">
        {text}
      </mark>
    ),
  )

function Side({ name, side, words }: SideProps) {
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
      {side?.output != null && (
        <TextBlock label={`${name} output`}>
          {words?.length ? <HighlightedWords words={words} /> : side.output}
        </TextBlock>
      )}
      {side && side.results.length > 0 && <ScoreList results={side.results} />}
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
  return texts.map(
    ([name, text]) =>
      text != null && (
        <TextBlock key={name} label={name ?? ''}>
          {text}
        </TextBlock>
      ),
  )
}

export function ItemPanel({
  itemKey,
  close,
  ...jobs
}: {
  baseline: string
  candidate: string
  itemKey: string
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
    <SidePanel wide label="Item" title={title} close={close}>
      <QueryBoundary read={read}>
        {({ comparison: { item, outputDiff } }) =>
          item ? (
            <>
              <SharedText label="Input" baseline={item.baseline?.input} candidate={item.candidate?.input} />
              <SharedText label="Expected" baseline={item.baseline?.expected} candidate={item.candidate?.expected} />
              <div className="mt-1 grid grid-cols-2 gap-5">
                <Side name="Baseline" side={item.baseline} words={outputDiff?.filter(({ kind }) => kind !== 'ADDED')} />
                <Side
                  name="Candidate"
                  side={item.candidate}
                  words={outputDiff?.filter(({ kind }) => kind !== 'REMOVED')}
                />
              </div>
            </>
          ) : (
            <p className="text-muted">The comparison has no such item.</p>
          )
        }
      </QueryBoundary>
    </SidePanel>
  )
}

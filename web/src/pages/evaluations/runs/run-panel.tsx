import { formatDollars, formatDuration } from '@broks-forge/sdk/format'
import { NOTHING_APPLIES } from '@broks-forge/sdk/score-wording'
import { useMemo } from 'react'
import { graphql, type ResultOf } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { humanizeName } from '../../../ui/display/format.ts'
import { MessageBlock } from '../../../ui/display/message.tsx'
import { OUTCOME_LABELS } from '../../../ui/jobs/job-state.ts'
import { CRITERION, ScoreList } from '../../../ui/jobs/score-list.tsx'
import { OpenLink } from '../../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../../ui/layout/query-boundary.tsx'
import { SidePanel, type ListPlace } from '../../../ui/overlays/side-panel.tsx'
import { StatusLabel } from '../../../ui/display/status.tsx'
import { Code, DescriptionList, CopyableId, TextBlock } from '../../../ui/display/text.tsx'
import { Chat } from '../../../ui/transcript/chat.tsx'
import { TextLossNotice } from '../../../ui/transcript/messages.tsx'
import { formatTokens, listRunLevelResults, TRANSCRIPT } from '../../../ui/transcript/transcript.ts'
import { ReplyParts } from '../../../ui/transcript/turn-parts.tsx'
import { formatFailedAttempts } from '../failed-attempts.ts'
import { RunBlame } from './run-blame.tsx'
import { RunDebugger } from './run-debugger.tsx'

const RUN = graphql(
  `
    query Run($id: ID!) {
      node(id: $id) {
        __typename
        ... on Run {
          id
          sequence
          trial
          outcome
          input
          output
          reasoning
          transcript {
            ...ShownTranscript
          }
          error
          errorClass
          httpStatus
          attempts
          failedAttempts {
            target
            cause
            attempts
          }
          spanTokens {
            inputTokens
            outputTokens
          }
          finishReason
          truncated
          latencyMs
          firstTokenMs
          inputTokens
          outputTokens
          cachedTokens
          reasoningTokens
          costUsd
          judgeCostUsd
          simulatorCostUsd
          traceId
          reusedFrom
          item {
            id
            expected
            columns {
              name
              value
            }
          }
          criteria {
            ...ShownCriterion
          }
          results {
            metric
            passed
            score
            detail
            reused
          }
        }
      }
    }
  `,
  [TRANSCRIPT, CRITERION],
)

type Run = Extract<ResultOf<typeof RUN>['node'], { __typename: 'Run' }>

const formatRunTokens = (run: Run) =>
  run.spanTokens ? `${formatTokens(run.spanTokens)}, from its spans` : formatTokens(run) || 'Not reported'

const Expected = ({ run: { item } }: { run: Run }) =>
  item.expected !== null && <TextBlock label="Expected">{item.expected}</TextBlock>

function SingleReply({ run }: { run: Run }) {
  const turn = run.transcript.turns?.[0]
  return (
    <>
      <TextLossNotice transcript={run.transcript} />
      {run.input !== null && <MessageBlock label="Input sent" text={run.input} />}
      {run.output !== null && (
        <TextBlock label={run.truncated ? 'Output (cut off at a token limit)' : 'Output'}>{run.output}</TextBlock>
      )}
      <Expected run={run} />
      {run.reasoning && <TextBlock label="Reasoning (not graded)">{run.reasoning}</TextBlock>}
      {turn && <ReplyParts turn={turn} />}
    </>
  )
}

function Conversation({ run }: { run: Run }) {
  const sides = useMemo(() => [{ transcript: run.transcript, criteria: run.criteria, error: run.error }], [run])
  return (
    <>
      <Chat sides={sides} />
      <Expected run={run} />
    </>
  )
}

const Details = ({ run }: { run: Run }) => (
  <>
    {run.reusedFrom && (
      <p className="text-muted">
        This answer was reused, with the latency and cost of{' '}
        <OpenLink id={run.reusedFrom}>the run that made the call</OpenLink>.
      </p>
    )}
    {run.error && <TextBlock label={humanizeName(run.errorClass ?? 'Error')}>{run.error}</TextBlock>}
    {run.outcome === 'UNSCORED' && run.results.length === 0 && <p className="text-warn">{NOTHING_APPLIES}</p>}
    <ScoreList results={listRunLevelResults(run.results, run.transcript)} criteria={run.criteria} />
    <RunBlame key={run.id} id={run.id} />
    {run.transcript.isConversation ? (
      <Conversation key={`chat ${run.id}`} run={run} />
    ) : (
      <SingleReply key={`reply ${run.id}`} run={run} />
    )}
    {run.item.columns.length > 0 && <DescriptionList rows={run.item.columns.map(({ name, value }) => [name, value])} />}
    <RunDebugger id={run.id} />
    <hr />
    <DescriptionList
      rows={[
        [
          'Latency',
          run.latencyMs === null ? 'Not known: Forge or other calls held it up' : formatDuration(run.latencyMs),
        ],
        ['First token', run.firstTokenMs !== null && formatDuration(run.firstTokenMs)],
        ['HTTP status', run.httpStatus],
        ['Attempts', run.attempts],
        ['Retried after', run.failedAttempts ? formatFailedAttempts(run.failedAttempts) || null : 'Not recorded'],
        ['Finish reason', run.finishReason],
        ['Tokens', formatRunTokens(run)],
        ['Cost', run.costUsd === null ? 'Not reported' : formatDollars(run.costUsd)],
        ['Judge cost', run.judgeCostUsd !== null && formatDollars(run.judgeCostUsd)],
        ['Simulator cost', run.simulatorCostUsd !== null && formatDollars(run.simulatorCostUsd)],
        [
          'Item',
          <OpenLink key="item" id={run.item.id}>
            Open in its dataset
          </OpenLink>,
        ],
        ['Trace id', <Code key="trace">{run.traceId}</Code>],
        ['Run id', <CopyableId key="id" id={run.id} />],
      ]}
    />
  </>
)

export function RunPanel({ id, place, close }: { id: string; place: ListPlace; close(): void }) {
  const read = useApiQuery(RUN, { id })
  const run = read.data?.node?.__typename === 'Run' ? read.data.node : undefined
  return (
    <SidePanel
      label="Run"
      close={close}
      place={place}
      title={
        run ? (
          <>
            Item {run.sequence}, trial {run.trial} <StatusLabel {...OUTCOME_LABELS[run.outcome]} />
          </>
        ) : (
          'Run'
        )
      }
    >
      <QueryBoundary read={read}>
        {() => (run ? <Details run={run} /> : <p className="text-muted">There is no such run.</p>)}
      </QueryBoundary>
    </SidePanel>
  )
}

import { formatCount, formatDollars, formatDuration } from '@broks-forge/sdk/format'
import { graphql, type ResultOf } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { humanizeName } from '../../../ui/display/format.ts'
import { OUTCOME_LABELS } from '../../../ui/jobs/job-state.ts'
import { ScoreList } from '../../../ui/jobs/score-list.tsx'
import { OpenLink } from '../../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../../ui/layout/query-boundary.tsx'
import { SidePanel } from '../../../ui/overlays/side-panel.tsx'
import { StatusLabel } from '../../../ui/display/status.tsx'
import { Code, DescriptionList, CopyableId, TextBlock } from '../../../ui/display/text.tsx'
import { formatFailedAttempts } from '../failed-attempts.ts'
import { RunBlame } from './run-blame.tsx'
import { RunDebugger } from './run-debugger.tsx'

const RUN = graphql(`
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
        toolCalls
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
        traceId
        item {
          id
          expected
          columns {
            name
            value
          }
        }
        results {
          metric
          passed
          score
          detail
        }
      }
    }
  }
`)

type Run = Extract<ResultOf<typeof RUN>['node'], { __typename: 'Run' }>

const formatTokenParts = (parts: Record<string, number | null>) =>
  Object.entries(parts)
    .flatMap(([name, tokens]) => (tokens === null ? [] : `${formatCount(tokens)} ${name}`))
    .join(', ')

function formatRunTokens({ inputTokens, cachedTokens, outputTokens, reasoningTokens, spanTokens }: Run) {
  if (spanTokens)
    return `${formatTokenParts({ in: spanTokens.inputTokens, out: spanTokens.outputTokens })}, from its spans`
  return (
    formatTokenParts({ in: inputTokens, cached: cachedTokens, out: outputTokens, reasoning: reasoningTokens }) ||
    'Not reported'
  )
}

const Details = ({ run }: { run: Run }) => (
  <>
    {run.error && <TextBlock label={humanizeName(run.errorClass ?? 'Error')}>{run.error}</TextBlock>}
    {run.results.length > 0 && <ScoreList results={run.results} />}
    <RunBlame key={run.id} id={run.id} />
    {run.input !== null && <TextBlock label="Input sent">{run.input}</TextBlock>}
    {run.output !== null && (
      <TextBlock label={run.truncated ? 'Output (cut off at a token limit)' : 'Output'}>{run.output}</TextBlock>
    )}
    {run.item.expected !== null && <TextBlock label="Expected">{run.item.expected}</TextBlock>}
    {run.reasoning && <TextBlock label="Reasoning (not graded)">{run.reasoning}</TextBlock>}
    {run.toolCalls && run.toolCalls !== '[]' && (
      <TextBlock label="Tool calls" mono>
        {run.toolCalls}
      </TextBlock>
    )}
    {run.item.columns.length > 0 && <DescriptionList rows={run.item.columns.map(({ name, value }) => [name, value])} />}
    <RunDebugger id={run.id} />
    <hr />
    <DescriptionList
      rows={[
        [
          'Latency',
          run.latencyMs === null ? 'Not known: Forge was held up during the call' : formatDuration(run.latencyMs),
        ],
        ['First token', run.firstTokenMs !== null && formatDuration(run.firstTokenMs)],
        ['HTTP status', run.httpStatus],
        ['Attempts', run.attempts],
        ['Retried after', run.failedAttempts ? formatFailedAttempts(run.failedAttempts) || null : 'Not recorded'],
        ['Finish reason', run.finishReason],
        ['Tokens', formatRunTokens(run)],
        ['Cost', run.costUsd === null ? 'Not reported' : formatDollars(run.costUsd)],
        ['Judge cost', run.judgeCostUsd !== null && formatDollars(run.judgeCostUsd)],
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

export function RunPanel({ id, close }: { id: string; close(): void }) {
  const read = useApiQuery(RUN, { id })
  const run = read.data?.node?.__typename === 'Run' ? read.data.node : undefined
  return (
    <SidePanel
      label="Run"
      close={close}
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

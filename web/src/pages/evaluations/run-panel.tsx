import { count, dollars, duration } from '@broks-forge/sdk/format'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { words } from '../../ui/format.ts'
import { OUTCOMES } from '../../ui/jobs/job-state.ts'
import { Results } from '../../ui/jobs/results.tsx'
import { OpenLink } from '../../ui/links.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { SidePanel } from '../../ui/side-panel.tsx'
import { StateLabel } from '../../ui/state.tsx'
import { Code, Facts, Id, TextBlock } from '../../ui/text.tsx'
import { attemptsText } from './failed-attempts.ts'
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

const tokenParts = (parts: Record<string, number | null>) =>
  Object.entries(parts)
    .flatMap(([name, tokens]) => (tokens === null ? [] : `${count(tokens)} ${name}`))
    .join(', ')

function tokensOf({ inputTokens, cachedTokens, outputTokens, reasoningTokens, spanTokens }: Run) {
  if (spanTokens) return `${tokenParts({ in: spanTokens.inputTokens, out: spanTokens.outputTokens })}, from its spans`
  return (
    tokenParts({ in: inputTokens, cached: cachedTokens, out: outputTokens, reasoning: reasoningTokens }) ||
    'Not reported'
  )
}

const Details = ({ run }: { run: Run }) => (
  <>
    {run.error && <TextBlock label={words(run.errorClass ?? 'Error')}>{run.error}</TextBlock>}
    {run.results.length > 0 && <Results results={run.results} />}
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
    {run.item.columns.length > 0 && <Facts rows={run.item.columns.map(({ name, value }) => [name, value])} />}
    <RunDebugger id={run.id} />
    <hr />
    <Facts
      rows={[
        ['Latency', run.latencyMs === null ? 'Not known: Forge was held up during the call' : duration(run.latencyMs)],
        ['First token', run.firstTokenMs !== null && duration(run.firstTokenMs)],
        ['HTTP status', run.httpStatus],
        ['Attempts', run.attempts],
        ['Retried after', run.failedAttempts ? attemptsText(run.failedAttempts) || null : 'Not recorded'],
        ['Finish reason', run.finishReason],
        ['Tokens', tokensOf(run)],
        ['Cost', run.costUsd === null ? 'Not reported' : dollars(run.costUsd)],
        ['Judge cost', run.judgeCostUsd !== null && dollars(run.judgeCostUsd)],
        [
          'Item',
          <OpenLink key="item" id={run.item.id}>
            Open in its dataset
          </OpenLink>,
        ],
        ['Trace id', <Code key="trace">{run.traceId}</Code>],
        ['Run id', <Id key="id" id={run.id} />],
      ]}
    />
  </>
)

export function RunPanel({ id, close }: { id: string; close(): void }) {
  const read = useRead(RUN, { id })
  const run = read.data?.node?.__typename === 'Run' ? read.data.node : undefined
  return (
    <SidePanel
      label="Run"
      close={close}
      title={
        run ? (
          <>
            Item {run.sequence}, trial {run.trial} <StateLabel {...OUTCOMES[run.outcome]} />
          </>
        ) : (
          'Run'
        )
      }
    >
      <Loaded read={read}>
        {() => (run ? <Details run={run} /> : <p className="text-muted">There is no such run.</p>)}
      </Loaded>
    </SidePanel>
  )
}

import clsx from 'clsx'
import { graphql, type ResultOf } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { humanizeName } from '../../../ui/display/format.ts'
import { QueryBoundary } from '../../../ui/layout/query-boundary.tsx'
import { StatusIcon, TONES } from '../../../ui/display/status.tsx'
import { Code, Dash, TextBlock } from '../../../ui/display/text.tsx'
import { STAGE_STATES } from '../stage-states.ts'
import { formatSpanDuration, SPAN, Waterfall } from './waterfall.tsx'

const DEBUGGER = graphql(
  `
    query RunDebugger($id: ID!) {
      node(id: $id) {
        __typename
        ... on Run {
          id
          completedAt
          job {
            agentVersion {
              codeHash
            }
          }
          stages {
            name
            status
            durationMs
            detail
            explanation
          }
          spans {
            ...WaterfallSpan
          }
        }
      }
    }
  `,
  [SPAN],
)

type Data = ResultOf<typeof DEBUGGER>
type Run = Extract<Data['node'], { __typename: 'Run' }>

/** An exporter holds its spans for five seconds by default. */
const SPANS_DUE_MS = 15_000

const areSpansDue = ({ node }: Data) =>
  node?.__typename === 'Run' && Math.abs(Date.now() - Date.parse(node.completedAt)) < SPANS_DUE_MS

function StageRow({ name, status, durationMs, detail, explanation }: Run['stages'][number]) {
  const { tone, word } = STAGE_STATES[status]
  const isTrouble = status === 'WARN' || status === 'ERROR'
  return (
    <li
      className={clsx(
        'relative grid grid-cols-[auto_4.25rem_minmax(0,1fr)_auto] items-start gap-x-2 px-3 py-1.5',
        isTrouble && TONES[tone].soft,
      )}
    >
      <StatusIcon tone={tone} className="mt-0.75 size-3.5" />
      <span className="font-medium">{humanizeName(name)}</span>
      <div className="wrap-anywhere">
        {(detail !== null || status !== 'OK') && (
          <p>
            <span className={clsx(status === 'OK' ? 'sr-only' : TONES[tone].text, isTrouble && 'font-medium')}>
              {word}
              {detail && ' · '}
            </span>
            {detail}
          </p>
        )}
        <p className={clsx('text-xs leading-5', !isTrouble && 'text-muted')}>{explanation}</p>
      </div>
      <span className="text-xs leading-5 whitespace-nowrap text-muted tabular-nums">
        {durationMs === null ? <Dash /> : formatSpanDuration(durationMs)}
      </span>
    </li>
  )
}

const HowToInstrument = () => (
  <details className="rounded-md border border-dashed border-edge px-3 py-2">
    <summary className="text-muted">No spans came for this run. How to instrument the agent</summary>
    <div className="mt-2 mb-1 flex flex-col gap-3">
      <p>
        Trace it with OpenTelemetry, by the GenAI, OpenInference or AI SDK conventions, and have it continue the trace
        in each call’s <Code>traceparent</Code> header. Make a Member key under Project and keys, and run the job again.
      </p>
      <TextBlock label="The agent’s environment" mono>
        {`OTEL_EXPORTER_OTLP_ENDPOINT=${location.origin}\nOTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\nOTEL_EXPORTER_OTLP_HEADERS=x-api-key=YOUR_KEY`}
      </TextBlock>
    </div>
  </details>
)

const Timeline = ({ run: { stages, spans, job } }: { run: Run }) => (
  <>
    <div>
      <h3 className="mb-1 text-xs font-medium text-muted">Stages</h3>
      <ol aria-label="Stages" className="divide-y overflow-hidden rounded-md border">
        {stages.map((stage) => (
          <StageRow key={stage.name} {...stage} />
        ))}
      </ol>
    </div>
    {spans.length > 0 ? (
      <Waterfall spans={spans} />
    ) : (
      // A function or a command gets no headers, and so no trace to continue.
      !job.agentVersion.codeHash && stages.some(({ status }) => status === 'NOT_INSTRUMENTED') && <HowToInstrument />
    )}
  </>
)

export const RunDebugger = ({ id }: { id: string }) => (
  <QueryBoundary read={useApiQuery(DEBUGGER, { id }, { isLive: areSpansDue })}>
    {({ node }) => node?.__typename === 'Run' && <Timeline key={node.id} run={node} />}
  </QueryBoundary>
)

import { formatCount, formatDuration, formatScore, pluralize } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import {
  Bot,
  Braces,
  ChevronRight,
  Cpu,
  Database,
  DatabaseZap,
  Dot,
  FileText,
  ListOrdered,
  Search,
  Waypoints,
  Wrench,
  type LucideIcon,
} from 'lucide-react'
import { useState } from 'react'
import { graphql, type FragmentOf } from '../../../api/graphql.ts'
import { humanizeName } from '../../../ui/display/format.ts'
import { StatusIcon } from '../../../ui/display/status.tsx'
import { DescriptionList, TextBlock } from '../../../ui/display/text.tsx'

export const SPAN = graphql(`
  fragment WaterfallSpan on Span {
    spanId
    name
    kind
    depth
    startMs
    durationMs
    error
    subject
    input
    output
    inputTokens
    outputTokens
    documents {
      documentId
      score
      content
      metadata
    }
    attributes {
      key
      value
    }
  }
`)

type Span = FragmentOf<typeof SPAN>

const KINDS: Record<Span['kind'], { Icon: LucideIcon; input?: string; output?: string }> = {
  AGENT: { Icon: Bot },
  PROMPT: { Icon: FileText },
  MEMORY_READ: { Icon: Database, input: 'Query', output: 'Recalled' },
  MEMORY_WRITE: { Icon: DatabaseZap, input: 'Stored' },
  RETRIEVER: { Icon: Search, input: 'Query' },
  RERANKER: { Icon: ListOrdered, input: 'Query' },
  EMBEDDING: { Icon: Waypoints },
  TOOL: { Icon: Wrench, input: 'Arguments', output: 'Result' },
  MODEL: { Icon: Cpu },
  PARSER: { Icon: Braces },
  OTHER: { Icon: Dot },
}

const MAX_INDENT = 6

/** A step inside an agent often takes less than the tenth of a millisecond that `formatDuration` shows. */
export const formatSpanDuration = (ms: number) => (ms < 0.1 ? '<0.1 ms' : formatDuration(ms))

const Documents = ({ documents }: Pick<Span, 'documents'>) => (
  <div>
    <div className="mb-1 flex justify-between pr-3 text-xs font-medium text-muted">
      {pluralize(documents.length, 'document')} <span>Score</span>
    </div>
    <ol tabIndex={0} aria-label="Documents" className="max-h-80 divide-y overflow-auto rounded-md border bg-sunken">
      {documents.map(({ documentId, score, content, metadata }, index) => (
        <li key={index} className="px-3 py-2 whitespace-pre-wrap wrap-anywhere">
          <div className="flex justify-between gap-3 font-medium">
            {documentId ?? `Document ${index + 1}`}
            {score !== null && <span className="shrink-0 tabular-nums">{formatScore(score)}</span>}
          </div>
          {content && <p className="text-muted">{content}</p>}
          {metadata && <p className="font-mono text-xs text-muted">{metadata}</p>}
        </li>
      ))}
    </ol>
  </div>
)

function SpanDetails({ span }: { span: Span }) {
  const { input = 'Input', output = 'Output' } = KINDS[span.kind]
  const texts = [
    ['Error', span.error],
    [input, span.input],
    [output, span.output],
  ] as const
  return (
    <div className="flex flex-col gap-3 border-t px-3 py-3">
      <DescriptionList
        rows={[
          [span.subject ? humanizeName(span.kind) : 'Span', span.subject ?? span.name],
          ['Started at', span.startMs > 0 && formatSpanDuration(span.startMs)],
          ['Tokens in', span.inputTokens !== null && formatCount(span.inputTokens)],
          ['Tokens out', span.outputTokens !== null && formatCount(span.outputTokens)],
        ]}
      />
      {texts.map(
        ([label, text]) =>
          text !== null && (
            <TextBlock key={label} label={label} mono>
              {text}
            </TextBlock>
          ),
      )}
      {span.documents.length > 0 && <Documents documents={span.documents} />}
      {span.attributes.length > 0 && (
        <details>
          <summary className="text-xs font-medium text-muted">{pluralize(span.attributes.length, 'attribute')}</summary>
          <dl className="mt-2 flex flex-col gap-1.5 font-mono text-xs whitespace-pre-wrap wrap-anywhere">
            {span.attributes.map(({ key, value }) => (
              <div key={key}>
                <dt className="text-muted">{key}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
        </details>
      )}
    </div>
  )
}

function SpanRow({ span, totalMs }: { span: Span; totalMs: number }) {
  const [isOpen, setOpen] = useState(false)
  const { Icon } = KINDS[span.kind]
  const share = (ms: number) => `${totalMs > 0 ? (100 * ms) / totalMs : 0}%`
  return (
    <li>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="relative grid h-8 w-full grid-cols-[minmax(0,5fr)_minmax(0,3fr)_3.5rem] items-center gap-2 pr-3 pl-2 text-left hover:bg-hover"
      >
        <span
          className="flex items-center gap-1.5"
          style={{ paddingLeft: `${Math.min(span.depth, MAX_INDENT) * 0.75}rem` }}
        >
          <ChevronRight className={clsx('size-3 text-muted', isOpen && 'rotate-90')} />
          {span.error === null ? (
            <Icon className="size-3.5 text-muted" />
          ) : (
            <StatusIcon tone="bad" className="size-3.5" />
          )}
          <span title={span.name} className="truncate">
            {span.name || 'Unnamed'}
          </span>
          {span.error !== null && <span className="sr-only">failed</span>}
        </span>
        <span aria-hidden className="relative mr-0.5 h-2">
          <span
            className={clsx('absolute inset-y-0 min-w-0.5 rounded-xs', span.error === null ? 'bg-bar' : 'bg-bad-fill')}
            style={{ left: share(span.startMs), width: share(span.durationMs) }}
          />
        </span>
        <span className="text-right text-xs whitespace-nowrap text-muted tabular-nums">
          {formatSpanDuration(span.durationMs)}
        </span>
      </button>
      {isOpen && <SpanDetails span={span} />}
    </li>
  )
}

export function Waterfall({ spans }: { spans: Span[] }) {
  const totalMs = Math.max(...spans.map(({ startMs, durationMs }) => startMs + durationMs))
  return (
    <div>
      <div className="mb-1 flex justify-between text-xs text-muted">
        <h3 className="font-medium">Trace</h3>
        {pluralize(spans.length, 'span')} in {formatSpanDuration(totalMs)}
      </div>
      <ol aria-label="Spans" className="divide-y overflow-hidden rounded-md border">
        {spans.map((span) => (
          <SpanRow key={span.spanId} span={span} totalMs={totalMs} />
        ))}
      </ol>
    </div>
  )
}

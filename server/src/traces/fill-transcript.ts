// Fills in, from a trace, the tool calls and documents that an agent's replies did not show.
import { formatCount } from '@broks-forge/sdk/format'
import { listTurns, summarizeConversation, type Observable, type Transcript, type Turn } from '../agents/transcript.ts'
import { selectCalls, selectOnlyCall, type CallSpans } from './call-spans.ts'
import { TRACE_LIMITS } from './limits.ts'
import { isRetrieval, readSpanDocuments } from './span-documents.ts'
import { readSpanToolCalls, tracesTools } from './span-tool-calls.ts'
import type { StoredSpan } from './store.ts'

const IF_LATE = 'If spans came late, re-score the job, and wait longer for spans (`spanWaitMs`).'

/** Why the spans do not tell all. */
const GAPS = {
  NO_SPANS: `No span came either. To grade by spans, have the agent continue the trace in \`traceparent\` and export to the Forge server that runs the job (\`forge eval\` starts its own at \`FORGE_TEMPORARY_ADDRESS\`). ${IF_LATE}`,
  ROOT: `The call's root span has not come, so others may be missing. ${IF_LATE}`,
  PARENT: `A span's parent has not come, so others may be missing. Check that every service exports to Forge, and that none drops spans. ${IF_LATE}`,
  BUSY: `Spans were still coming when the wait ended. ${IF_LATE}`,
  LOST: `Some spans were rejected: a run keeps ${formatCount(TRACE_LIMITS.spansPerRun)}, and each needs a start and an end. Export fewer, or mend their times.`,
  MIXED: 'The call was made more than once under one parent, so its spans cannot be told apart. Start a new job.',
  NO_TOOLS: 'No span is of a tool or an agent, so a call would not have shown. Instrument the tools.',
  TOOL_SPAN: `A model asked for a tool that has no span. Instrument every tool, and check that the exporter drops no spans. ${IF_LATE}`,
  NAME: "A tool's span does not name the tool. Set `gen_ai.tool.name` on it.",
  NO_RETRIEVAL: 'No span is of a retrieval. Instrument the retriever.',
  LIST: "A retrieval's span does not list its documents. Have the instrumentation record content.",
  REST: `A retrieval's span lists only its first documents. Forge keeps ${TRACE_LIMITS.documents}, and an SDK keeps as many attributes as its own \`OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT\` allows.`,
}

type Gap = keyof typeof GAPS

/** Further spans could close these. */
const PASSING_GAPS: (Gap | null)[] = ['NO_SPANS', 'ROOT', 'PARENT', 'BUSY', 'TOOL_SPAN']

export interface TraceState {
  id: string
  spans: StoredSpan[]
  /** No span has come lately. */
  isQuiet: boolean
  hasLostSpans: boolean
  /** It is from before each attempt had its own parent, and had several. */
  hasMixedAttempts?: boolean | undefined
}

export const NO_TRACE: TraceState = { id: '', spans: [], isQuiet: true, hasLostSpans: false }

/** Those of `needs` that some reply did not show. */
export const listUnshown = (transcript: Transcript, needs: readonly Observable[]) =>
  needs.filter((need) => listTurns(transcript).some((turn) => isUnshown(turn, need)))

const isUnshown = (turn: Turn, need: Observable) => turn[need] === null || turn.fromSpans?.[need] !== undefined

function findTraceGap({ spans, isQuiet, hasLostSpans }: TraceState, call: CallSpans): Gap | null {
  if (hasLostSpans || spans.length >= TRACE_LIMITS.spansPerRun) return 'LOST'
  return spans.length === 0 ? 'NO_SPANS' : (call.lacks ?? (isQuiet ? null : 'BUSY'))
}

/** What was read from spans before is read again. `isFinal` says that waiting for more spans would not help. */
export function fillTranscript(transcript: Transcript, needs: readonly Observable[], trace: TraceState) {
  const parentIds = listTurns(transcript).flatMap(({ parentSpanId }) => parentSpanId ?? [])
  const calls =
    parentIds.length > 0 ? selectCalls(trace.spans, trace.id, parentIds) : [selectOnlyCall(trace.spans, trace.id)]
  const [showsTools, showsRetrievals] = [tracesTools(trace.spans), trace.spans.some(isRetrieval)]
  let isFinal = true

  function fillTurn<Filled extends Turn>(given: Filled, index: number): Filled {
    const isMixed = trace.hasMixedAttempts && trace.spans.length > 0
    const call = (!isMixed && calls[index]) || { spans: [], lacks: 'ROOT' }
    const traceGap = isMixed ? 'MIXED' : findTraceGap(trace, call)
    const turn = { ...given }
    function note<Value>(gap: Gap | null, seen: Value[] | undefined) {
      if (PASSING_GAPS.includes(gap)) isFinal = false
      return gap ? { gap: GAPS[gap], ...(seen && { seen }) } : {}
    }
    if (needs.includes('toolCalls') && isUnshown(given, 'toolCalls')) {
      const { calls: toolCalls, lacks } = readSpanToolCalls(call.spans)
      const gap = traceGap ?? lacks ?? (showsTools ? null : 'NO_TOOLS')
      turn.toolCalls = gap ? null : toolCalls
      const [noted, inReply] = [note(gap, toolCalls), given.fromSpans?.toolCalls]
      const showsNoMore = gap && inReply?.isFromReply && toolCalls.length <= (inReply.seen?.length ?? 0)
      turn.fromSpans = { ...turn.fromSpans, toolCalls: showsNoMore ? inReply : noted }
    }
    if (needs.includes('documents') && isUnshown(given, 'documents')) {
      const { documents, lacks } = readSpanDocuments(call.spans)
      const gap = traceGap ?? lacks ?? (showsRetrievals ? null : 'NO_RETRIEVAL')
      turn.documents = gap ? null : documents
      // A span that is missing could change every rank.
      turn.fromSpans = {
        ...turn.fromSpans,
        documents: note(gap, showsRetrievals ? (traceGap ? [] : documents) : undefined),
      }
    }
    return turn
  }

  const { conversation } = transcript
  const filled = conversation
    ? summarizeConversation({ ...conversation, turns: conversation.turns.map(fillTurn) })
    : fillTurn(transcript, 0)
  return { transcript: filled, isFinal }
}

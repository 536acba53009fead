// The transcripts of jobs' and baselines' runs, as they are shown. One may be 20 MB, so a batch is measured first.
import { setImmediate } from 'node:timers/promises'
import type { MetricType } from '@broks-forge/sdk/schema/metric'
import { Prisma, type Run, type RunOutcome } from '../../../generated/prisma/client.ts'
import type { Conversation, Turn } from '../../agents/transcript.ts'
import type { Item } from '../../datasets/items/item.ts'
import type { ListedScore } from '../../metrics/scores.ts'
import type { Context } from '../../platform/context.ts'
import type { TextLoss } from '../../platform/erased.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import { parseUuid } from '../../platform/ids.ts'
import { findRunInJob, type Side } from '../pairing/sides.ts'
import { requireReadableSize } from '../runs/runs.ts'
import { readTranscript, type StoredTranscript } from '../runs/stored-transcript.ts'

const { sql } = Prisma

/** A run of a job or of an imported baseline. The caller may already see it. */
export interface RunPlace {
  /** The UUID of the one or the other. */
  ownerId: string
  sequence: number
  trial: number
}

export const toRunPlace = ({ jobId, sequence, trial }: Pick<Run, 'jobId' | 'sequence' | 'trial'>): RunPlace => ({
  ownerId: jobId,
  sequence,
  trial,
})

export function toSideRunPlace(side: Side, sequence: number, trial: number): RunPlace {
  const found = findRunInJob(side, { sequence, trial })
  return {
    ownerId: found?.job.id ?? (parseUuid('baseline', side.id) as string),
    sequence,
    trial: found?.trial ?? trial,
  }
}

/** Each place as `k`, with its run as `r`. */
export const runsAtPlacesSql = (places: readonly (RunPlace & { wanted?: number | undefined })[]) => sql`
  json_to_recordset(${JSON.stringify(places.map((place, position) => ({ ...place, position })))}::json)
    AS k("ownerId" uuid, sequence int, trial int, wanted int, position int)
  LEFT JOIN LATERAL (
    SELECT outcome, scores, transcript, prompt, input, "inputIsJson", output, reasoning, "toolCalls", "finishReason",
      "latencyMs", "firstTokenMs", "inputTokens", "outputTokens", "cachedTokens", "reasoningTokens", "costUsd"
    FROM "Run" LEFT JOIN LATERAL (
      SELECT input, "inputIsJson" FROM "DatasetItem" WHERE sequence = k.sequence AND prompt IS NULL
        AND "versionId" = (SELECT "datasetVersionId" FROM "EvaluationJob" WHERE id = k."ownerId") LIMIT 1) item ON true
    WHERE "jobId" = k."ownerId" AND sequence = k.sequence AND trial = k.trial
    UNION ALL
    SELECT outcome, scores, transcript, NULL, input, "inputIsJson", output, NULL, "toolCalls", NULL,
      "latencyMs", NULL, "inputTokens", "outputTokens", "cachedTokens", "reasoningTokens", "costUsd"
    FROM "ImportedRun" WHERE "baselineId" = k."ownerId" AND sequence = k.sequence AND trial = k.trial
    LIMIT 1) r ON true`

const TEXT_BYTES = Prisma.raw(
  ['transcript', 'prompt', 'input', 'output', 'reasoning', 'toolCalls']
    .map((text) => `coalesce(octet_length(r."${text}"), 0)::bigint`)
    .join(' + '),
)

const PARSED_WITHOUT_PAUSE = 100_000

type Row = StoredTranscript & Item & { outcome: RunOutcome | null }

/** A single reply is one turn, and one that errored is a message that got no answer. */
interface Exchange extends Omit<Conversation, 'ending'> {
  isConversation: boolean
  ending: Conversation['ending'] | null
}

function toExchange(row: Row): Exchange | null {
  if (row.outcome === null) return null
  const { conversation, ...reply } = readTranscript(row, row)
  if (conversation) return { ...conversation, isConversation: true }
  return row.outcome === 'ERRORED'
    ? { isConversation: false, turns: [], ending: 'AGENT_FAILED', unanswered: reply.input }
    : { isConversation: false, turns: [reply], ending: null }
}

const loadExchange = defineLoader(async ({ db }, places: readonly RunPlace[]) => {
  const runs = runsAtPlacesSql(places)
  const [{ bytes }] = await db.$queryRaw<[{ bytes: number }]>`SELECT sum(${TEXT_BYTES})::float8 AS bytes FROM ${runs}`
  requireReadableSize(bytes, 'Ask for fewer, or export the job.')
  const rows = await db.$queryRaw<(Omit<Row, 'costUsd'> & { costUsd: Prisma.Decimal | null })[]>`
    SELECT r.* FROM ${runs} ORDER BY position`
  const exchanges: (Exchange | null)[] = []
  for (const row of rows) {
    if ((row.transcript ?? row.toolCalls ?? '').length > PARSED_WITHOUT_PAUSE) await setImmediate()
    exchanges.push(toExchange({ ...row, costUsd: row.costUsd?.toNumber() ?? null }))
  }
  return exchanges
})

export interface ShownTurn extends Turn {
  number: number
  /** Of its own checks. */
  results: ListedScore[]
  /** The labels of the whole conversation's metrics that failed in it. */
  failedMetrics: string[]
}

/** These read more than the last reply, so a failure of theirs is in no one turn unless it names one. */
const OF_ALL_TURNS: MetricType[] = ['TOOL_CALL_MATCH', 'LATENCY', 'COST', 'TOKEN_COUNT', 'LLM_JUDGE', 'CUSTOM', 'CODE']

function locateFailure({ passed, turn, faultTurn, type }: ListedScore, { isConversation, turns }: Exchange) {
  if (!isConversation || passed !== false || turn !== undefined) return undefined
  return faultTurn ?? (OF_ALL_TURNS.includes(type) ? undefined : turns.length)
}

/** All but `textLoss` is absent where the texts are gone. */
export interface ShownTranscript extends Partial<Omit<Exchange, 'turns'>> {
  textLoss: TextLoss | null
  turns?: ShownTurn[]
}

export async function loadTranscript(
  ctx: Context,
  place: RunPlace,
  { textLoss, results }: { textLoss: TextLoss | null; results: ListedScore[] },
): Promise<ShownTranscript> {
  if (textLoss) return { textLoss }
  const exchange = await loadExchange(ctx, place)
  // A run that has gone since it was listed was erased.
  if (!exchange) return { textLoss: 'were erased' }
  const turns = exchange.turns.map((turn, index) => ({
    ...turn,
    number: index + 1,
    results: results.filter(({ turn: number }) => number === index + 1),
    failedMetrics: results
      .filter((result) => locateFailure(result, exchange) === index + 1)
      .map(({ metric }) => metric),
  }))
  return { ...exchange, textLoss, turns }
}

/** The first turn in which a check or a metric failed, else the one that got no answer. */
export const findFailedTurn = ({ turns = [], ending }: ShownTranscript) =>
  turns.find(({ results, failedMetrics }) => failedMetrics.length > 0 || results.some(({ passed }) => passed === false))
    ?.number ?? (ending === 'AGENT_FAILED' ? turns.length + 1 : null)

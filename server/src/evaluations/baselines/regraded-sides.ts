// A change in grading is no change in the agent. So a side that older rules graded is compared as today's would grade it.
import { toStorableText } from '@broks-forge/sdk/text'
import { Prisma } from '../../../generated/prisma/client.ts'
import { datasetContent, createItemLookups, type Item } from '../../datasets/items/item.ts'
import { listGeneralMetrics } from '../../metrics/applied-metrics.ts'
import { listMetricTypes } from '../../metrics/score-keys.ts'
import { listScores, sameScoreForAll, type Scores } from '../../metrics/scores.ts'
import type { Db } from '../../platform/database/database.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { selectItemPairs, selectPairedRuns, findLostTexts, type Sides } from '../pairing/pairing.ts'
import { createMisreadCheck, NOT_STORED, createRegrader, reparseAnswer, type OlderAgent } from './regrading.ts'
import type { Side } from '../pairing/sides.ts'
import { readTranscript, wasRedacted, type StoredTranscript } from '../runs/stored-transcript.ts'

const { sql } = Prisma

const PAGE_RUNS = 1000
const MAX_CACHED_SIDES = 8

/** By sequence and trial, the columns of a run that today's rules change. */
type Corrections = Record<
  string,
  { outcome?: string; scores?: Scores; outputTokens?: number | null; costUsd?: number | null; isSuspect?: boolean }
>

interface OlderRun extends StoredTranscript {
  sequence: number
  trial: number
  scores: Scores
}

/** A baseline file lacks its items' columns, so its outputs are graded against the same items in the other job. */
async function createItemLoader(db: Db, side: Side, other: Side) {
  const versionId = side.versionId ?? (other.versionId as string)
  const [dataset, pairs] = await Promise.all([
    db.version.findUniqueOrThrow({ where: { id: versionId } }),
    side.versionId
      ? null
      : db.$queryRaw<
          { before: number; after: number }[]
        >`SELECT before, after FROM (${selectItemPairs(side, other)}) p WHERE agrees`,
  ])
  const places = pairs && new Map(pairs.map(({ before, after }) => [before, after]))
  async function load(runs: OlderRun[]) {
    const sequences = runs.map(({ sequence }) => (places ? places.get(sequence) : sequence) ?? 0)
    const items = await db.$queryRaw<Item[]>`
      SELECT i.* FROM unnest(${[...new Set(sequences)]}::int[]) AS wanted,
        LATERAL (SELECT * FROM "DatasetItem" WHERE "versionId" = ${versionId}::uuid AND sequence = wanted LIMIT 1) i`
    const bySequence = new Map(items.map((item) => [item.sequence, item]))
    return sequences.map((sequence) => bySequence.get(sequence))
  }
  return { load, lookups: createItemLookups(datasetContent(dataset), { withExpected: true }) }
}

const toGradesKey = ({ profile }: Side, scores: Scores) =>
  listScores(profile, scores)
    .map(({ metric, passed, score }) => `${metric} ${passed} ${score}`)
    .join()

async function computeCorrections(db: Db, side: Side, agent: OlderAgent, other: Side) {
  const { load, lookups } = await createItemLoader(db, side, other)
  const [regrade, mayBeMisread] = [createRegrader(side.profile), createMisreadCheck(side.profile)]
  const corrections: Corrections = {}
  const itemsAPage = Math.ceil(PAGE_RUNS / side.trials)
  for (let first = 1; first <= side.itemCount; first += itemsAPage) {
    const runs = await db.$queryRaw<OlderRun[]>`
      SELECT sequence, trial, output, "toolCalls", "latencyMs", scores, "inputTokens", "outputTokens",
        "cachedTokens", "reasoningTokens", "costUsd"::float8
      FROM (${side.runs} AND sequence >= ${first} AND sequence < ${first + itemsAPage} AND outcome <> 'ERRORED') r`
    const items = await load(runs)
    for (const [index, run] of runs.entries()) {
      const item = items[index]
      if (!item || wasRedacted(run)) continue
      const transcript = await reparseAnswer(readTranscript(run, item), agent)
      const { outputTokens, costUsd } = transcript
      const sample = { item, transcript, lookUp: lookups(item) }
      const graded = await regrade(sample, run.scores)
      const isSuspect = graded.outcome === 'FAILED' && !transcript.toolCalls && (await mayBeMisread(sample, run.scores))
      if (
        isSuspect ||
        toGradesKey(side, graded.scores) !== toGradesKey(side, run.scores) ||
        outputTokens !== run.outputTokens
      )
        corrections[`${run.sequence} ${run.trial}`] = { ...graded, outputTokens, costUsd, isSuspect }
    }
  }
  return corrections
}

/** The runs of a whole side never change, and a page of a comparison asks for them several times. */
const correctionCache = new Map<string, Corrections>()

async function loadCorrections(db: Db, side: Side, agent: OlderAgent, other: Side) {
  const key = `${side.id} ${side.versionId ?? other.versionId}`
  const corrections = correctionCache.get(key) ?? (await computeCorrections(db, side, agent, other))
  if (!side.isWhole) return corrections
  correctionCache.delete(key)
  correctionCache.set(key, corrections)
  if (correctionCache.size > MAX_CACHED_SIDES) correctionCache.delete(correctionCache.keys().next().value as string)
  return corrections
}

function applyCorrections(side: Side, corrections: Corrections): Side {
  if (Object.keys(corrections).length === 0) return side
  const json = JSON.stringify(corrections, (_key, value: unknown) =>
    typeof value === 'string' ? toStorableText(value) : value,
  )
  const runs = sql`SELECT * FROM (
    SELECT sequence, trial, output, error, "errorClass", "toolCalls", transcript, "latencyMs", "inputTokens", "reasoningTokens",
      ${side.hasReusedAnswers ? sql`"reusedFrom",` : Prisma.empty}
      coalesce((fix ->> 'outcome')::"RunOutcome", outcome) AS outcome, coalesce(fix -> 'scores', scores) AS scores,
      CASE WHEN fix -> 'outputTokens' IS NULL THEN "outputTokens" ELSE (fix ->> 'outputTokens')::int END AS "outputTokens",
      coalesce((fix ->> 'costUsd')::numeric, "costUsd") AS "costUsd"
    FROM (${side.runs}) r, LATERAL (SELECT ${json}::jsonb -> (sequence || ' ' || trial) AS fix ${FENCE}) f) r WHERE true`
  return { ...side, runs }
}

interface UncertainItem {
  sequence: number
  differs: boolean
  /** Today's rules find the reply unreadable, and the older ones graded it. */
  isUnreadable: boolean
  /** Today's find calls where the older ones saw none, and so may have graded the text before them. */
  hasCalls: boolean
  /** Today's find reasoning tokens, and the older count is nearer to the output without them. */
  hasReasoning: boolean
}

function loadUncertainItems(db: Db, before: Side, agent: OlderAgent, after: Side) {
  const pairs = selectPairedRuns({ before, after }, (_side, which) => [
    { mean: `(outcome = 'PASSED')::int` },
    { sum: `(outcome = 'ERRORED' AND "errorClass" IS NOT DISTINCT FROM 'UNREADABLE_REPLY')::int` },
    { sum: which === 'before' ? `("toolCalls" IS NULL)::int` : `(coalesce("toolCalls", '[]') <> '[]')::int` },
    { mean: '"reasoningTokens"' },
    { mean: '"outputTokens"' },
  ])
  return db.$queryRaw<UncertainItem[]>`
    SELECT * FROM (
      SELECT before AS sequence, a0 <> b0 AS differs, a1 > 0 AND b1 = 0 AS "isUnreadable",
        ${agent.protocol === 'JSON'} AND a2 > 0 AND b2 > 0 AS "hasCalls",
        (b3 IS NULL AND a3 > 0 AND b4 < a4 - a3 / 2) IS TRUE AS "hasReasoning"
      FROM (${pairs}) pairs WHERE apart IS NULL) doubts
    WHERE "isUnreadable" OR "hasCalls" OR "hasReasoning"`
}

/** A result counts as unscored where the older way of reading replies could explain why it differs, or why it failed. */
async function regradeSide(db: Db, side: Side, other: Side) {
  const agent = side.olderAgent
  if (!agent) return side
  const corrections = { ...(await loadCorrections(db, side, agent, other)) }
  const doubts = other.olderAgent ? [] : await loadUncertainItems(db, applyCorrections(side, corrections), agent, other)
  const unknown = { outcome: 'UNSCORED', scores: sameScoreForAll(listGeneralMetrics(side.profile), NOT_STORED) }
  const countsTokens = listMetricTypes(side.profile).includes('TOKEN_COUNT')
  for (const { sequence, differs, isUnreadable, hasCalls, hasReasoning } of doubts) {
    for (let trial = 1; trial <= side.trials; trial++) {
      const known = corrections[`${sequence} ${trial}`]
      const isUnknown = differs
        ? isUnreadable || hasCalls || (hasReasoning && countsTokens)
        : hasCalls && known?.isSuspect
      if (isUnknown || hasReasoning)
        corrections[`${sequence} ${trial}`] = {
          ...known,
          ...(isUnknown && unknown),
          ...(hasReasoning && { outputTokens: null }),
        }
    }
  }
  return applyCorrections(side, corrections)
}

/** Nothing is written: the stored jobs keep their grades. */
export async function regradeOlderSides(db: Db, { before, after }: Sides): Promise<Sides> {
  if ((!before.olderAgent && !after.olderAgent) || findLostTexts({ before, after })) return { before, after }
  return { before: await regradeSide(db, before, after), after: await regradeSide(db, after, before), isRegraded: true }
}

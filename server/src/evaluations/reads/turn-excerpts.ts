// The one turn that stands for a conversation in a list or a report. PostgreSQL cuts it out, so no transcript is sent.
import type { TurnExcerpt } from '@broks-forge/sdk/turn-wording'
import { Prisma } from '../../../generated/prisma/client.ts'
import { textAsJsonSql } from '../../datasets/items/items.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import { runsAtPlacesSql, type RunPlace } from './transcripts.ts'

const { sql, raw } = Prisma

export const EXCERPT_LENGTH = 500
export const MAX_EXCERPTED_MB = 2

const shorten = (text: string) =>
  raw(`left(${text}, ${EXCERPT_LENGTH}) || CASE WHEN length(${text}) > ${EXCERPT_LENGTH} THEN '…' ELSE '' END`)

/**
 * A `TurnExcerpt` as JSON, from a row's `transcript` and `scores`. It takes no parameter.
 * Unless `wanted` names a turn, it is the first with a check that failed or a call at fault, else the last.
 */
export const turnExcerptSql = (wanted = raw('NULL::int')) => sql`
  CASE WHEN octet_length(transcript) <= ${raw(`${MAX_EXCERPTED_MB}000000`)} THEN (
    SELECT json_build_object('number', number, 'turnCount', greatest(total, (talk ->> 'scriptLength')::numeric::int),
      'input', ${shorten('said')},
      'output', ${shorten(`turn ->> 'output'`)}, 'tools', ${shorten('tools')})
    FROM (SELECT ${textAsJsonSql(sql`transcript`)} -> 'conversation' AS talk ${FENCE}) stored,
      LATERAL (SELECT json_array_length(talk -> 'turns') + (talk ->> 'ending' = 'AGENT_FAILED')::int AS total ${FENCE}) counted,
      LATERAL (SELECT least(total, coalesce(${wanted},
        (SELECT min(coalesce(value ->> 'turn', value ->> 'faultTurn')::int) FROM jsonb_each(scores)
          WHERE value ->> 'passed' = 'false'))) AS number) chosen,
      LATERAL (SELECT talk -> 'turns' -> (number - 1) AS turn ${FENCE}) found,
      LATERAL (SELECT coalesce(turn ->> 'input', talk ->> 'unanswered', '') AS said,
        (SELECT string_agg(c ->> 'name', ', ') FROM json_array_elements(turn -> 'toolCalls') c) AS tools ${FENCE}) texts
    WHERE total > 0) END`

export const loadTurnExcerpt = defineLoader(
  async ({ db }, places: readonly (RunPlace & { wanted?: number | undefined })[]) => {
    const rows = await db.$queryRaw<{ excerpt: TurnExcerpt | null }[]>`
      SELECT ${turnExcerptSql(sql`k.wanted`)} AS excerpt FROM ${runsAtPlacesSql(places)} ORDER BY position`
    return rows.map(({ excerpt }) => excerpt)
  },
)

// What makes two runs' answers the same: all that the agent said, called, retrieved and reported, in every turn.
import { Prisma } from '../../../generated/prisma/client.ts'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import { textAsJsonSql } from '../../datasets/items/items.ts'

const asJson = (column: string) => textAsJsonSql(Prisma.raw(column)).sql

/** The members of an object, as they were written. */
const members = (object: string, keys: string[]) => keys.map((key) => `${object} -> '${key}'`).join(", ',', ")

const eachOf = (list: string, entry: string, text: string) =>
  `(SELECT string_agg(concat(${text}), ';' ORDER BY place) FROM json_array_elements(${list}) WITH ORDINALITY list(${entry}, place))`

/** A text over a run's columns. A call counts by its name and its arguments, and by what `alsoOfCalls` names. */
export function answerKeySql(alsoOfCalls: (keyof ToolCall)[] = []) {
  const calls = (list: string) => eachOf(list, 'called', members('called', ['name', 'arguments', ...alsoOfCalls]))
  const found = (object: string) =>
    `${members(object, ['documents', 'extracted'])}, ${object} #> '{fromSpans,documents,seen}', ${calls(`${object} #> '{fromSpans,toolCalls,seen}'`)}`
  const turn = `${members('turn', ['input', 'output'])}, ${found('turn')}, ${calls(`turn -> 'toolCalls'`)}`
  const rest = `(SELECT nullif(concat(${found('rest')}, ${eachOf(`rest #> '{conversation,turns}'`, 'turn', turn)}), ',')
    FROM (SELECT ${asJson('transcript')} AS rest) stored)`
  // Most runs have neither, and a subquery takes time even on null.
  const ofCalls = `CASE WHEN "toolCalls" <> '[]' THEN ${calls(asJson('"toolCalls"'))} END`
  return Prisma.raw(
    `concat(length(output), ' ', output, ${ofCalls}, ' ', CASE WHEN transcript IS NOT NULL THEN ${rest} END)`,
  )
}

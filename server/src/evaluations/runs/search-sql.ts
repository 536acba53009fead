// Finds text in a run. In stored JSON it looks only at what was said, so that no key or figure matches.
import { escapeLike, toStorableText } from '@broks-forge/sdk/text'
import { Prisma } from '../../../generated/prisma/client.ts'
import { textAsJsonSql } from '../../datasets/items/items.ts'

const { sql } = Prisma

const toPattern = (text: string) => `%${escapeLike(text)}%`

/** A condition on a row `r` of "Run". */
export function runHasTextSql(datasetVersionId: string, search: string) {
  const text = toStorableText(search)
  const pattern = toPattern(text)
  // JSON is parsed only where it holds the text, as it is written there.
  const inJson = (column: Prisma.Sql, test: (json: Prisma.Sql) => Prisma.Sql) =>
    sql`CASE WHEN ${column} ILIKE ${toPattern(JSON.stringify(text).slice(1, -1))} THEN ${test(textAsJsonSql(column))} END`
  const inCalls = (calls: Prisma.Sql) => sql`EXISTS (SELECT FROM json_array_elements(${calls}) c
    WHERE c ->> 'name' ILIKE ${pattern} OR c ->> 'arguments' ILIKE ${pattern} OR c ->> 'result' ILIKE ${pattern})`
  const inTurns = (stored: Prisma.Sql) => sql`${stored} #>> '{conversation,unanswered}' ILIKE ${pattern}
    OR EXISTS (SELECT FROM json_array_elements(${stored} #> '{conversation,turns}') t
      WHERE t ->> 'input' ILIKE ${pattern} OR t ->> 'output' ILIKE ${pattern} OR ${inCalls(sql`t -> 'toolCalls'`)})`
  return sql`(r.output ILIKE ${pattern} OR r.error ILIKE ${pattern} OR r.prompt ILIKE ${pattern}
    OR ${inJson(sql`r."toolCalls"`, inCalls)} OR ${inJson(sql`r.transcript`, inTurns)}
    OR r.sequence IN (SELECT sequence FROM "DatasetItem" WHERE "versionId" = ${datasetVersionId}::uuid
                      AND (input ILIKE ${pattern} OR expected ILIKE ${pattern})))`
}

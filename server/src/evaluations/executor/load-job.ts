import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { columnsSql, prepared } from '../../platform/database/prepared.ts'
import type { Related } from './run/execute-run.ts'

/** A job, and what its runs need of its versions. */
export async function loadJobToRun(db: Db, id: string) {
  const [{ datasetVersion, promptVersion, ...job }] = await db.$queryRaw<[EvaluationJob & Related]>(prepared`
    SELECT ${columnsSql(Prisma.EvaluationJobScalarFieldEnum, 'j')},
      (SELECT json_build_object('id', id, 'content', content) FROM "Version" WHERE id = j."datasetVersionId") AS "datasetVersion",
      (SELECT json_build_object('id', id, 'content', content) FROM "Version" WHERE id = j."promptVersionId") AS "promptVersion"
    FROM "EvaluationJob" j WHERE id = ${id}::uuid`)
  return { job, related: { datasetVersion, promptVersion } }
}

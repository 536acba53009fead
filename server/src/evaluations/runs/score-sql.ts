// SQL for one metric's entry in a run's `scores`.
import pg from 'pg'
import type { Metric } from '@broks-forge/sdk/schema/metric'

type Labelled = Pick<Metric, 'label'>

/** JSON's null where the metric does not apply, and SQL's where it has not graded the run. */
export const scoreSql = ({ label }: Labelled) => `scores -> ${pg.escapeLiteral(label)}`

/** As text. */
export const scorePartSql = ({ label }: Labelled, part: 'passed' | 'score') =>
  `scores #>> ${pg.escapeLiteral(`{"${label.replace(/["\\]/g, '\\$&')}",${part}}`)}`

import { FieldColumns, Select, TextArea, TextField } from '../../ui/forms/fields.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { ALL_RANKINGS, AXIS_LABELS, RANKING_OPTIONS, type BenchmarkAxisKey, type RankingKey } from './rankings.ts'

export const readBenchmarkFields = (values: FormValues) => ({
  name: values.required('name'),
  description: values.text('description') ?? null,
  axis: values.required('axis') as BenchmarkAxisKey,
  rankBy: values.required('rankBy') as RankingKey,
})

interface Props {
  from?: ReturnType<typeof readBenchmarkFields>
  /** Offers to leave the axis blank. */
  mayInferAxis?: boolean
}

export const BenchmarkFields = ({ from, mayInferAxis }: Props) => (
  <>
    <TextField name="name" label="Name" required autoComplete="off" defaultValue={from?.name} />
    <TextArea name="description" label="Description" defaultValue={from?.description} />
    <FieldColumns>
      <Select
        name="axis"
        label="Jobs differ in"
        defaultValue={from?.axis}
        options={[...(mayInferAxis ? [['', 'What the matrix varies'] as const] : []), ...Object.entries(AXIS_LABELS)]}
      />
      <Select
        name="rankBy"
        label="Rank by"
        defaultValue={from?.rankBy}
        options={ALL_RANKINGS.map((rankBy) => [rankBy, RANKING_OPTIONS[rankBy].title])}
      />
    </FieldColumns>
  </>
)

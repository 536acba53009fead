import { Columns, Select, TextArea, TextField } from '../../ui/forms/fields.tsx'
import type { Values } from '../../ui/forms/values.ts'
import { ALL_RANKINGS, AXES, RANKINGS, type Axis, type RankBy } from './terms.ts'

export const readBenchmarkFields = (values: Values) => ({
  name: values.required('name'),
  description: values.text('description') ?? null,
  axis: values.required('axis') as Axis,
  rankBy: values.required('rankBy') as RankBy,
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
    <Columns>
      <Select
        name="axis"
        label="Jobs differ in"
        defaultValue={from?.axis}
        options={[...(mayInferAxis ? [['', 'What the matrix varies'] as const] : []), ...Object.entries(AXES)]}
      />
      <Select
        name="rankBy"
        label="Rank by"
        defaultValue={from?.rankBy}
        options={ALL_RANKINGS.map((rankBy) => [rankBy, RANKINGS[rankBy].title])}
      />
    </Columns>
  </>
)

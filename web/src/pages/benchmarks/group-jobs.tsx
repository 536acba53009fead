import { useNavigate } from '@tanstack/react-router'
import { ListPlus } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/idempotency.ts'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Form } from '../../ui/forms/form.tsx'
import type { Values } from '../../ui/forms/values.ts'
import { useProject } from '../../ui/workspace.ts'
import { BenchmarkFields, readBenchmarkFields } from './benchmark-fields.tsx'
import { JobChecklist } from './job-checklist.tsx'

const CREATE = graphql(
  'mutation CreateBenchmark($input: CreateBenchmarkInput!) { createBenchmark(input: $input) { id } }',
)

function GroupForm({ close }: { close(): void }) {
  const project = useProject()
  const navigate = useNavigate()
  const idempotencyKey = useIdempotencyKey()
  async function create(values: Values) {
    const input = { project: project.id, ...readBenchmarkFields(values), jobIds: values.all('jobIds'), idempotencyKey }
    const { id } = (await mutate(CREATE, { input })).createBenchmark
    await navigate({ to: '/p/$org/$project/benchmarks/$id', params: { ...project.params, id } })
  }
  return (
    <Form submit="Create" action={create} onCancel={close}>
      <BenchmarkFields />
      <JobChecklist />
    </Form>
  )
}

export const GroupJobs = () => (
  <Dialog
    wide
    title="Rank existing jobs"
    about="No agent is called. Jobs can be added and removed later."
    trigger={<Button icon={ListPlus}>From existing jobs</Button>}
  >
    {(close) => <GroupForm close={close} />}
  </Dialog>
)

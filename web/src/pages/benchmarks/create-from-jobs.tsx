import { useNavigate } from '@tanstack/react-router'
import { ListPlus } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/use-idempotency-key.ts'
import { Button } from '../../ui/controls/button.tsx'
import { Dialog } from '../../ui/overlays/dialog.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { BenchmarkFields, readBenchmarkFields } from './benchmark-fields.tsx'
import { JobChecklist } from './job-checklist.tsx'

const CREATE = graphql(
  'mutation CreateBenchmark($input: CreateBenchmarkInput!) { createBenchmark(input: $input) { id } }',
)

function CreateForm({ close }: { close(): void }) {
  const project = useProject()
  const navigate = useNavigate()
  const idempotencyKey = useIdempotencyKey()
  async function create(values: FormValues) {
    const input = { project: project.id, ...readBenchmarkFields(values), jobIds: values.all('jobIds'), idempotencyKey }
    const { id } = (await mutate(CREATE, { input })).createBenchmark
    await navigate({ to: '/p/$org/$project/benchmarks/$id', params: { ...project.params, id } })
  }
  return (
    <ActionForm submit="Create" action={create} onCancel={close}>
      <BenchmarkFields />
      <JobChecklist />
    </ActionForm>
  )
}

export const CreateFromJobs = () => (
  <Dialog
    wide
    title="Rank existing jobs"
    about="No agent is called. Jobs can be added and removed later."
    trigger={<Button icon={ListPlus}>From existing jobs</Button>}
  >
    {(close) => <CreateForm close={close} />}
  </Dialog>
)

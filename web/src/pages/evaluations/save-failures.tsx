import { useNavigate } from '@tanstack/react-router'
import { ListPlus } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { Button } from '../../ui/controls/button.tsx'
import { FormDialog } from '../../ui/overlays/dialog.tsx'
import { Checkbox, TextField } from '../../ui/forms/fields.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { useProject } from '../../ui/navigation/workspace.ts'

const SAVE = graphql(`
  mutation SaveFailedRuns($jobId: ID!, $input: SaveFailedRunsInput!) {
    saveFailedRuns(jobId: $jobId, input: $input) {
      id
    }
  }
`)

export function SaveFailures({ jobId }: { jobId: string }) {
  const { params, canEdit } = useProject()
  const navigate = useNavigate()
  async function save(values: FormValues) {
    const input = { name: values.required('name'), includeErrored: values.flag('includeErrored') }
    const { id } = (await mutate(SAVE, { jobId, input })).saveFailedRuns
    await navigate({ to: '/p/$org/$project/$kind/$id', params: { ...params, kind: 'datasets', id } })
  }
  if (!canEdit) return null
  return (
    <FormDialog
      title="Save failures as a dataset"
      about="Each item that failed in any trial is saved once, with its expected value and its other columns."
      trigger={<Button icon={ListPlus}>Save failures</Button>}
      submit="Save dataset"
      action={save}
    >
      <TextField name="name" label="Name" required maxLength={100} />
      <Checkbox name="includeErrored" label="Include items whose run errored" />
    </FormDialog>
  )
}

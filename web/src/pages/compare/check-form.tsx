import { useNavigate } from '@tanstack/react-router'
import { BookmarkPlus, Pencil } from 'lucide-react'
import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/use-idempotency-key.ts'
import { Button, type ButtonProps } from '../../ui/controls/button.tsx'
import { Dialog } from '../../ui/overlays/dialog.tsx'
import { useRevision } from '../../ui/forms/conflict.tsx'
import { Field, TextField } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import { readRuleFields, RuleFields, type RuleFieldValues } from '../../ui/forms/evaluation/rule-fields.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { useJobChoices } from '../../ui/jobs/picker/job-choices.ts'
import { JobPicker } from '../../ui/jobs/picker/job-picker.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'

const CREATE = graphql(
  'mutation CreateCheck($input: CreateRegressionCheckInput!) { createRegressionCheck(input: $input) { id } }',
)
const UPDATE = graphql(
  'mutation UpdateCheck($id: ID!, $input: UpdateRegressionCheckInput!) { updateRegressionCheck(id: $id, input: $input) { id } }',
)

interface Preset extends Record<'baseline' | 'candidate', { id: string }> {
  rules: RuleFieldValues
  /** Given for a check that exists. */
  saved?: { id: string; name: string; revision: number }
}

function JobField({ name, label, suggested }: { name: string; label: string; suggested: string | undefined }) {
  const [chosen, choose] = useState<string>()
  return (
    <Field name={name} label={label}>
      {(wiring) => <JobPicker {...wiring} value={chosen ?? suggested} choose={choose} />}
    </Field>
  )
}

function CheckForm({ preset, close }: { preset: Preset | undefined; close(): void }) {
  const { id: project, params } = useProject()
  // A job that finishes while the form is open must not take the place of one that it shows.
  const { jobs, isCurrent } = useJobChoices(project)
  const [first, setFirst] = useState<typeof jobs>()
  if (jobs && isCurrent && !first) setFirst(jobs)
  const [newest, before] = (first ?? jobs)?.filter(({ lacksRuns }) => !lacksRuns) ?? []
  const navigate = useNavigate()
  const saved = preset?.saved
  const { revision, conflict } = useRevision(saved)
  const idempotencyKey = useIdempotencyKey()
  async function save(values: FormValues) {
    const input = {
      name: values.required('name'),
      baselineId: values.required('baselineId'),
      candidateId: values.required('candidateId'),
      rules: readRuleFields(values),
    }
    if (!input.baselineId || !input.candidateId) throw new Error('Choose a baseline and a candidate.')
    if (saved) return mutate(UPDATE, { id: saved.id, input: { ...input, revision } }).then(close)
    const { id } = (await mutate(CREATE, { input: { ...input, idempotencyKey } })).createRegressionCheck
    close()
    await navigate({ to: '/p/$org/$project/checks/$id', params: { ...params, id } })
  }
  return (
    <ActionForm submit="Save" action={save} onCancel={close}>
      <TextField name="name" label="Name" required autoFocus defaultValue={saved?.name} />
      <JobField name="baselineId" label="Baseline" suggested={preset?.baseline.id ?? before?.id} />
      <JobField name="candidateId" label="Candidate" suggested={preset?.candidate.id ?? newest?.id} />
      <RuleFields from={preset?.rules} />
      {conflict}
    </ActionForm>
  )
}

export function SaveCheck({ preset, ...button }: ButtonProps & { preset?: Preset }) {
  if (!useProject().canEdit) return null
  return (
    <Dialog
      wide
      title={preset?.saved ? 'Edit the regression check' : 'Save a regression check'}
      about="It keeps two jobs and the rules to compare them by. The findings are worked out each time it is opened."
      trigger={<Button icon={preset?.saved ? Pencil : BookmarkPlus} {...button} />}
    >
      {(close) => <CheckForm preset={preset} close={close} />}
    </Dialog>
  )
}

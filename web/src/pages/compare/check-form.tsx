import { useNavigate } from '@tanstack/react-router'
import { BookmarkPlus, Pencil } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { Button, type ButtonProps } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Select, TextField } from '../../ui/forms/fields.tsx'
import { Form } from '../../ui/forms/form.tsx'
import { readRuleFields, RuleFields, type Rules } from '../../ui/forms/rule-fields.tsx'
import type { Values } from '../../ui/forms/values.ts'
import { choiceText, JOB_CHOICE, useJobChoices } from '../../ui/jobs/job-choices.ts'
import { useProject } from '../../ui/workspace.ts'

const CREATE = graphql(
  'mutation CreateCheck($input: CreateRegressionCheckInput!) { createRegressionCheck(input: $input) { id } }',
)
const UPDATE = graphql(
  'mutation UpdateCheck($id: ID!, $input: UpdateRegressionCheckInput!) { updateRegressionCheck(id: $id, input: $input) { id } }',
)

const CHOSEN = graphql('query ChosenJob($id: ID!) { node(id: $id) { ...JobChoice } }', [JOB_CHOICE])

interface Preset extends Record<'baseline' | 'candidate', { id: string }> {
  /** Given for a check that exists. */
  saved?: { id: string; name: string; revision: number; rules: Rules }
}

function JobSelect({
  name,
  label,
  chosen,
  place,
}: {
  name: string
  label: string
  chosen: string | undefined
  place: number
}) {
  const { jobs, hint } = useJobChoices()
  const options = jobs?.map((job) => [job.id, choiceText(job)] as const) ?? []
  const isOlder = chosen !== undefined && !options.some(([id]) => id === chosen)
  const older = useRead(CHOSEN, { id: chosen ?? '' }, { pause: !jobs || !isOlder }).data?.node
  if (isOlder) options.unshift([chosen, older && 'summary' in older ? choiceText(older) : chosen])
  return (
    <Select
      key={String(!jobs)}
      name={name}
      label={label}
      hint={hint}
      required
      defaultValue={chosen ?? options[place]?.[0]}
      options={options}
    />
  )
}

function CheckForm({ preset, close }: { preset: Preset | undefined; close(): void }) {
  const { params } = useProject()
  const navigate = useNavigate()
  const saved = preset?.saved
  async function save(values: Values) {
    const input = {
      name: values.required('name'),
      baselineId: values.required('baselineId'),
      candidateId: values.required('candidateId'),
      rules: readRuleFields(values),
    }
    if (saved) return mutate(UPDATE, { id: saved.id, input: { ...input, revision: saved.revision } }).then(close)
    const { id } = (await mutate(CREATE, { input })).createRegressionCheck
    close()
    await navigate({ to: '/p/$org/$project/checks/$id', params: { ...params, id } })
  }
  return (
    <Form submit="Save" action={save} onCancel={close}>
      <TextField name="name" label="Name" required autoFocus defaultValue={saved?.name} />
      <JobSelect name="baselineId" label="Baseline" chosen={preset?.baseline.id} place={1} />
      <JobSelect name="candidateId" label="Candidate" chosen={preset?.candidate.id} place={0} />
      <RuleFields from={saved?.rules} />
    </Form>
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

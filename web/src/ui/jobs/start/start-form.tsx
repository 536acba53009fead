import { useCallback, useState } from 'react'
import { mutate } from '../../../api/client.ts'
import { graphql } from '../../../api/graphql.ts'
import { useIdempotencyKey } from '../../../api/use-idempotency-key.ts'
import { Checkbox } from '../../forms/fields.tsx'
import { ActionForm } from '../../forms/form.tsx'
import { JobFields, readJobFields, type JobOptions } from '../../forms/evaluation/job-fields.tsx'
import type { FormValues } from '../../forms/values.ts'
import { getArtifactKindKey, type ArtifactKindKey } from '../../artifacts/kinds.ts'
import type { VersionRef } from '../../navigation/links.tsx'
import { useOpenJob } from '../../navigation/links.tsx'
import { JobArtifacts, NONE_LABELS, type JobArtifactChoices } from './job-artifacts.tsx'
import { MissingSimulatorWarning } from './missing-simulator.tsx'
import { UnsentInputWarning } from './unsent-input.tsx'
import { VersionPicker } from '../../artifacts/version-picker.tsx'
import { JobEstimate } from './job-estimate.tsx'
import { PartFields, readPartFields, type PartPreset } from './part-fields.tsx'
import { useSuggestions } from './use-suggestions.ts'

const START = graphql(
  'mutation StartEvaluation($input: StartEvaluationInput!) { startEvaluation(input: $input) { id } }',
)

export interface JobPreset {
  versions: (VersionRef | null)[]
  /** Given when an earlier job is run again, in which case a prompt or profile that it lacked stays out. */
  options?: JobOptions
  part?: PartPreset | null
}

const readInput = (values: FormValues) => ({
  agentVersionId: values.required('agent'),
  datasetVersionId: values.required('dataset'),
  promptVersionId: values.text('prompt'),
  profileVersionId: values.text('profile'),
  ...readJobFields(values),
  reuse: values.flag('reuse') ? 'last' : null,
  part: readPartFields(values),
})

interface Props {
  preset: JobPreset | undefined
  close(): void
}

function JobForm({ preset, close, parts }: Props & { parts: JobArtifactChoices }) {
  const findGiven = (kind: ArtifactKindKey) =>
    preset?.versions.find((version) => version && getArtifactKindKey(version.id) === kind) ?? undefined
  const { suggest, floor } = useSuggestions(parts, {
    agents: findGiven('agents')?.artifact.id,
    datasets: findGiven('datasets')?.artifact.id,
  })
  const openJob = useOpenJob()
  const idempotencyKey = useIdempotencyKey()
  const [picked, setPicked] = useState<Partial<Record<string, string>>>({})
  const onPick = useCallback((name: string, id: string | undefined) => setPicked((all) => ({ ...all, [name]: id })), [])
  async function start(values: FormValues) {
    const input = { ...readInput(values), idempotencyKey }
    const { id } = (await mutate(START, { input })).startEvaluation
    close()
    await openJob(id)
  }
  const picker = (kind: ArtifactKindKey) => ({
    onPick,
    artifacts: parts[kind],
    none: NONE_LABELS[kind],
    initial: findGiven(kind),
    ...(!preset?.options && suggest(kind)),
  })
  return (
    <ActionForm submit="Run" action={start} onCancel={close}>
      <VersionPicker name="agent" label="Agent" {...picker('agents')} />
      <VersionPicker name="dataset" label="Dataset" {...picker('datasets')} />
      <VersionPicker name="prompt" label="Prompt" {...picker('prompts')} />
      <VersionPicker name="profile" label="Profile" {...picker('profiles')} />
      <UnsentInputWarning {...picked} />
      <MissingSimulatorWarning {...picked} />
      <Checkbox name="reuse" label="Reuse unchanged answers and grades from the last job" />
      <JobFields from={preset?.options} lastFloor={floor} />
      <PartFields from={preset?.part} />
      <JobEstimate picked={picked} readOptions={readInput} />
    </ActionForm>
  )
}

export const StartForm = (props: Props) => (
  <JobArtifacts close={props.close}>{(parts) => <JobForm {...props} parts={parts} />}</JobArtifacts>
)

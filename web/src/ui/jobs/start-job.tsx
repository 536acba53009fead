import { Play } from 'lucide-react'
import { useCallback, useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/idempotency.ts'
import { Button, type ButtonProps } from '../button.tsx'
import { Dialog } from '../dialog.tsx'
import { Form } from '../forms/form.tsx'
import { JobFields, readJobFields, type JobOptions } from '../forms/job-fields.tsx'
import type { Values } from '../forms/values.ts'
import { kindOf, type Kind } from '../kinds.ts'
import type { VersionRef } from '../links.tsx'
import { useOpenJob } from '../links.tsx'
import { useProject } from '../workspace.ts'
import { JobParts, WITHOUT } from './job-parts.tsx'
import { UnsentInput } from './unsent-input.tsx'
import { VersionPicker } from './version-picker.tsx'

const START = graphql(
  'mutation StartEvaluation($input: StartEvaluationInput!) { startEvaluation(input: $input) { id } }',
)

export interface Preset {
  versions: (VersionRef | null)[]
  /** Given when an earlier job is run again, in which case a prompt or profile that it lacked stays out. */
  options?: JobOptions
}

function StartForm({ preset, close }: { preset: Preset | undefined; close(): void }) {
  const openJob = useOpenJob()
  const idempotencyKey = useIdempotencyKey()
  const [picked, setPicked] = useState<Partial<Record<string, string>>>({})
  const onPick = useCallback((name: string, id: string | undefined) => setPicked((all) => ({ ...all, [name]: id })), [])
  async function start(values: Values) {
    const input = {
      agentVersionId: values.required('agent'),
      datasetVersionId: values.required('dataset'),
      promptVersionId: values.text('prompt'),
      profileVersionId: values.text('profile'),
      ...readJobFields(values),
      idempotencyKey,
    }
    const { id } = (await mutate(START, { input })).startEvaluation
    close()
    await openJob(id)
  }
  return (
    <JobParts close={close}>
      {(parts) => {
        const picker = (kind: Kind) => ({
          onPick,
          artifacts: parts[kind],
          none: WITHOUT[kind],
          initial: preset?.versions.find((version) => version && kindOf(version.id) === kind) ?? undefined,
        })
        return (
          <Form submit="Run" action={start} onCancel={close}>
            <VersionPicker name="agent" label="Agent" pickFirst {...picker('agents')} />
            <VersionPicker name="dataset" label="Dataset" pickFirst {...picker('datasets')} />
            <VersionPicker name="prompt" label="Prompt" pickFirst={false} {...picker('prompts')} />
            <VersionPicker name="profile" label="Profile" pickFirst={!preset?.options} {...picker('profiles')} />
            <UnsentInput {...picked} />
            <JobFields from={preset?.options} />
          </Form>
        )
      }}
    </JobParts>
  )
}

export function StartJob({ preset, children = 'Run evaluation', ...button }: ButtonProps & { preset?: Preset }) {
  if (!useProject().canEdit) return null
  return (
    <Dialog
      wide
      title="Run an evaluation"
      trigger={
        <Button icon={Play} {...button}>
          {children}
        </Button>
      }
    >
      {(close) => <StartForm preset={preset} close={close} />}
    </Dialog>
  )
}

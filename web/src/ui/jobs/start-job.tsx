import { Link, useNavigate } from '@tanstack/react-router'
import { Play } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/idempotency.ts'
import { useRead } from '../../api/use-read.ts'
import { Button, type ButtonProps } from '../button.tsx'
import { Dialog } from '../dialog.tsx'
import { Form } from '../forms/form.tsx'
import { JobFields, readJobFields, type JobOptions } from '../forms/job-fields.tsx'
import type { Values } from '../forms/values.ts'
import { kindOf, type Kind } from '../kinds.ts'
import type { VersionRef } from '../links.tsx'
import { Loaded } from '../page.tsx'
import { useProject } from '../workspace.ts'
import { VersionPicker } from './version-picker.tsx'

export const CHOICES = graphql(`
  query JobChoices($project: ID!) {
    project(id: $project) {
      agents(first: 500, status: ACTIVE) {
        nodes {
          id
          name
        }
      }
      datasets(first: 500, status: ACTIVE) {
        nodes {
          id
          name
        }
      }
      prompts(first: 500, status: ACTIVE) {
        nodes {
          id
          name
        }
      }
      profiles(first: 500, status: ACTIVE) {
        nodes {
          id
          name
        }
      }
    }
  }
`)

const START = graphql(`
  mutation StartEvaluation($input: StartEvaluationInput!) {
    startEvaluation(input: $input) {
      id
    }
  }
`)

export interface Preset {
  versions: (VersionRef | null)[]
  /** Given when an earlier job is run again, in which case a prompt or profile that it lacked stays out. */
  options?: JobOptions
}

function StartForm({ preset, close }: { preset: Preset | undefined; close(): void }) {
  const project = useProject()
  const navigate = useNavigate()
  const idempotencyKey = useIdempotencyKey()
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
    await navigate({ to: '/p/$org/$project/evaluations/$id', params: { ...project.params, id } })
  }
  return (
    <Loaded read={useRead(CHOICES, { project: project.id })}>
      {({ project: choices }) => {
        const lacking = (['agents', 'datasets'] as const).find((kind) => !choices?.[kind].nodes.length)
        if (!choices || lacking) {
          return (
            <p>
              A job needs an agent and a dataset. Add one under{' '}
              <Link
                to="/p/$org/$project/$kind"
                params={{ ...project.params, kind: lacking ?? 'agents' }}
                onClick={close}
                className="link"
              >
                {lacking}
              </Link>{' '}
              first.
            </p>
          )
        }
        const picker = (kind: Kind) => ({
          artifacts: choices[kind].nodes,
          initial: preset?.versions.find((version) => version && kindOf(version.id) === kind) ?? undefined,
        })
        return (
          <Form submit="Run" action={start} onCancel={close}>
            <VersionPicker name="agent" label="Agent" pickFirst {...picker('agents')} />
            <VersionPicker name="dataset" label="Dataset" pickFirst {...picker('datasets')} />
            <VersionPicker
              name="prompt"
              label="Prompt"
              none="None: send the input as it is"
              pickFirst={false}
              {...picker('prompts')}
            />
            <VersionPicker
              name="profile"
              label="Profile"
              none="Default: not empty, and an exact match"
              pickFirst={!preset?.options}
              {...picker('profiles')}
            />
            <JobFields from={preset?.options} />
          </Form>
        )
      }}
    </Loaded>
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

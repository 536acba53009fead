import { Link, useNavigate } from '@tanstack/react-router'
import { Play } from 'lucide-react'
import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { Button, type ButtonProps } from '../button.tsx'
import { Dialog } from '../dialog.tsx'
import { Select } from '../forms/fields.tsx'
import { Form } from '../forms/form.tsx'
import { JobFields, readJobFields, type JobOptions } from '../forms/job-fields.tsx'
import type { Values } from '../forms/values.ts'
import { kindOf, type Kind } from '../kinds.ts'
import type { VersionRef } from '../links.tsx'
import { Loaded } from '../page.tsx'
import { useProject } from '../workspace.ts'

const CHOICES = graphql(`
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

const VERSIONS = graphql(`
  query VersionChoices($id: ID!) {
    node(id: $id) {
      id
      ... on Agent {
        activeVersion {
          id
          number
          label
        }
        versions(first: 100) {
          nodes {
            id
            number
            label
          }
        }
      }
      ... on Dataset {
        activeVersion {
          id
          number
        }
        versions(first: 100) {
          nodes {
            id
            number
          }
        }
      }
      ... on Prompt {
        activeVersion {
          id
          number
        }
        versions(first: 100) {
          nodes {
            id
            number
          }
        }
      }
      ... on Profile {
        activeVersion {
          id
          number
        }
        versions(first: 100) {
          nodes {
            id
            number
          }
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

interface PickerProps {
  name: string
  label: string
  artifacts: { id: string; name: string }[]
  /** The text of the choice that picks nothing, where that is allowed. */
  none?: string
  initial: VersionRef | undefined
  pickFirst: boolean
}

export function VersionPicker({ name, label, artifacts, none, initial, pickFirst }: PickerProps) {
  // What an earlier job used stays chosen even when it is gone, so that nothing else runs in its place unnoticed.
  const gone = artifacts.some(({ id }) => id === initial?.artifact.id) ? undefined : initial?.artifact
  const [id, setId] = useState(initial?.artifact.id ?? (pickFirst ? artifacts[0]?.id : undefined) ?? '')
  const node = useRead(VERSIONS, { id }, { pause: id === '' }).data?.node
  const artifact = node?.id === id && 'versions' in node ? node : undefined
  const preferred = initial?.artifact.id === id ? initial : artifact?.activeVersion
  const listed: Omit<VersionRef, 'artifact'>[] = artifact
    ? [...artifact.versions.nodes, artifact.activeVersion, ...(preferred ? [preferred] : [])]
    : []
  const versions = new Map(
    listed.map((version) => [
      version.id,
      [`v${version.number}`, version.label, version.id === artifact?.activeVersion.id && 'active']
        .filter(Boolean)
        .join(' · '),
    ]),
  )
  return (
    <div className="grid grid-cols-[3fr_2fr] gap-3">
      <Select
        name={`${name}Of`}
        label={label}
        value={id}
        onChange={(event) => setId(event.target.value)}
        options={[
          ...(none ? [['', none] as const] : []),
          ...(gone ? [[gone.id, `${gone.name} (no longer active)`] as const] : []),
          ...artifacts.map((choice) => [choice.id, choice.name] as const),
        ]}
      />
      {id !== '' && (
        <Select
          key={artifact?.id}
          name={name}
          label={`${label} version`}
          required
          defaultValue={preferred?.id}
          options={[...versions]}
        />
      )}
    </div>
  )
}

export interface Preset {
  versions: (VersionRef | null)[]
  /** Given when an earlier job is run again, in which case a prompt or profile that it lacked stays out. */
  options?: JobOptions
}

function StartForm({ preset, close }: { preset: Preset | undefined; close(): void }) {
  const project = useProject()
  const navigate = useNavigate()
  // A second click after a lost reply must not start a second job.
  const [attempt] = useState(() => crypto.getRandomValues(new Uint32Array(2)).join('-'))
  async function start(values: Values) {
    const input = {
      agentVersionId: values.required('agent'),
      datasetVersionId: values.required('dataset'),
      promptVersionId: values.text('prompt'),
      profileVersionId: values.text('profile'),
      ...readJobFields(values),
      idempotencyKey: `web-${attempt}`,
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

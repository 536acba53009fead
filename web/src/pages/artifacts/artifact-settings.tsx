import { useNavigate } from '@tanstack/react-router'
import { Archive, ArchiveRestore, Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { Button } from '../../ui/controls/button.tsx'
import { ConfirmDialog, FormDialog } from '../../ui/overlays/dialog.tsx'
import { EraseDialog } from '../../ui/overlays/erase-dialog.tsx'
import { EditForm } from '../../ui/forms/edit-form.tsx'
import { TextArea, TextField } from '../../ui/forms/fields.tsx'
import { getArtifactKindKey, ARTIFACT_KIND_INFO, type ArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { SettingsPanel } from '../../ui/layout/page.tsx'
import { Code, DescriptionList, CopyableId, RelativeTime } from '../../ui/display/text.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import { AGENT_DETAILS, agentFacts, AgentDetailFields, saveAgentDetails } from './agent-details.tsx'

export const ARTIFACT_SETTINGS = graphql(
  `
    fragment ArtifactSettings on Artifact {
      __typename
      id
      name
      slug
      description
      tags
      status
      revision
      createdAt
      createdBy {
        name
      }
      deletedAt
      ... on Agent {
        ...AgentDetails
      }
    }
  `,
  [AGENT_DETAILS],
)

const UPDATE = graphql(
  'mutation UpdateArtifact($id: ID!, $input: UpdateArtifactInput!) { saved: updateArtifact(id: $id, input: $input) { revision } }',
)
const ARCHIVE = graphql(
  'mutation Archive($id: ID!, $reason: String) { archiveArtifact(id: $id, reason: $reason) { id } }',
)
const RESTORE = graphql(
  'mutation Restore($id: ID!, $reason: String) { restoreArtifact(id: $id, reason: $reason) { id } }',
)
const DELETE = graphql('mutation DeleteArtifact($id: ID!) { deleteArtifact(id: $id) { id } }')

type Artifact = FragmentOf<typeof ARTIFACT_SETTINGS>

const DELETE_WARNINGS: Partial<Record<ArtifactKindKey, string>> = {
  agents: 'Its running jobs stop, and none of its jobs can be resumed. ',
  profiles: 'Running jobs that call its judges or scorers stop, and cannot be resumed. ',
}

function ArchiveAndDelete({ artifact: { id, name, status } }: { artifact: Artifact }) {
  const { params, canAdminister } = useProject()
  const navigate = useNavigate()
  const kind = getArtifactKindKey(id)
  const verb = status === 'ACTIVE' ? 'Archive' : 'Restore'
  async function remove() {
    await mutate(DELETE, { id })
    await navigate({ to: '/p/$org/$project/$kind', params: { ...params, kind } })
  }
  return (
    <SettingsPanel
      title="Retire"
      about={`An archived ${ARTIFACT_KIND_INFO[kind].noun} can be restored. Deleting frees its name. Its jobs keep their runs either way.`}
    >
      <div className="flex gap-2">
        <FormDialog
          title={`${verb} ${name}`}
          trigger={<Button icon={status === 'ACTIVE' ? Archive : ArchiveRestore}>{verb}</Button>}
          submit={verb}
          action={async (values) => {
            const variables = { id, reason: values.text('reason') }
            await (status === 'ACTIVE' ? mutate(ARCHIVE, variables) : mutate(RESTORE, variables))
          }}
        >
          <TextArea name="reason" label="Reason" hint="It is kept in the history." />
        </FormDialog>
        {canAdminister && (
          <ConfirmDialog
            title={`Delete ${name}?`}
            about={`${DELETE_WARNINGS[kind] ?? ''}This cannot be undone. If no job pinned it, it is erased after 30 days.`}
            verb="Delete"
            action={remove}
            trigger={
              <Button icon={Trash2} className="text-bad">
                Delete
              </Button>
            }
          />
        )}
      </div>
    </SettingsPanel>
  )
}

export function ArtifactSettings({ artifact }: { artifact: Artifact }) {
  const { canEdit, canAdminister } = useProject()
  const { id } = artifact
  const agent = artifact.__typename === 'Agent' ? artifact : undefined
  return (
    <>
      <SettingsPanel
        title="Identity"
        about="The slug is what forge.yaml and the API find it by. It stays through a rename."
      >
        <DescriptionList
          rows={[
            ['Slug', <Code key="slug">{artifact.slug}</Code>],
            ['Id', <CopyableId key="id" id={id} />],
            [
              'Created',
              <span key="made">
                By {artifact.createdBy.name}, <RelativeTime at={artifact.createdAt} />
              </span>,
            ],
            ...(agent && !canEdit ? agentFacts(agent) : []),
          ]}
        />
      </SettingsPanel>
      {canEdit && (
        <>
          <SettingsPanel title="Details" about="These describe it, and are no part of any version.">
            <EditForm
              revision={artifact.revision}
              save={async (values, revision) => {
                const saveDetails = agent && saveAgentDetails(id, values)
                const input = {
                  revision,
                  name: values.required('name'),
                  description: values.text('description') ?? null,
                  tags: values.list('tags'),
                }
                const { saved } = await mutate(UPDATE, { id, input })
                return saveDetails ? saveDetails(saved.revision) : saved
              }}
            >
              <TextField name="name" label="Name" required defaultValue={artifact.name} />
              <TextArea name="description" label="Description" defaultValue={artifact.description} />
              <TextField
                name="tags"
                label="Tags"
                hint="With commas between them."
                defaultValue={artifact.tags.join(', ')}
              />
              {agent && <AgentDetailFields agent={agent} />}
            </EditForm>
          </SettingsPanel>
          <ArchiveAndDelete artifact={artifact} />
          {canAdminister && (
            <SettingsPanel title="Erase" about="Destroys its texts, and those of its jobs. Their counts stay.">
              <EraseDialog id={id} noun={ARTIFACT_KIND_INFO[getArtifactKindKey(id)].noun} />
            </SettingsPanel>
          )}
        </>
      )}
    </>
  )
}

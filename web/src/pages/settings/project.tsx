import { Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { reloadAppAt } from '../../api/session.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { Button } from '../../ui/controls/button.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { ConfirmDialog } from '../../ui/overlays/dialog.tsx'
import { EraseDialog } from '../../ui/overlays/erase-dialog.tsx'
import { EditForm } from '../../ui/forms/edit-form.tsx'
import { TextArea, TextField } from '../../ui/forms/fields.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { PageLayout, SettingsPanel } from '../../ui/layout/page.tsx'
import { Tabs } from '../../ui/layout/tabs.tsx'
import { Code, DescriptionList, CopyableId } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { API_KEYS, ApiKeys } from './api-keys.tsx'
import { ProjectStorage } from './storage.tsx'

const SETTINGS = graphql(
  `
    query ProjectSettings($id: ID!, $withKeys: Boolean!, $after: String) {
      project(id: $id) {
        name
        description
        revision
        apiKeys(after: $after) @include(if: $withKeys) {
          ...ApiKeys
        }
      }
    }
  `,
  [API_KEYS],
)

const UPDATE = graphql(
  'mutation UpdateProject($id: ID!, $input: UpdateProjectInput!) { updateProject(id: $id, input: $input) { revision } }',
)
const DELETE = graphql('mutation DeleteProject($id: ID!) { deleteProject(id: $id) { id } }')

function General({ name, description, revision }: { name: string; description: string | null; revision: number }) {
  const { id, slug, canAdminister } = useProject()
  async function save(values: FormValues, from: number) {
    const input = { revision: from, name: values.required('name'), description: values.text('description') ?? null }
    return (await mutate(UPDATE, { id, input })).updateProject
  }
  return (
    <>
      <SettingsPanel
        title="Identity"
        about={
          canAdminister
            ? 'The slug is what forge.yaml names as its project.'
            : 'Only an administrator can change the project or see its keys.'
        }
      >
        <DescriptionList
          rows={[
            ['Slug', <Code>{slug}</Code>],
            ['Id', <CopyableId id={id} />],
          ]}
        />
      </SettingsPanel>
      {canAdminister && (
        <>
          <SettingsPanel title="Details">
            <EditForm revision={revision} save={save}>
              <TextField name="name" label="Name" required defaultValue={name} />
              <TextArea name="description" label="Description" defaultValue={description} />
            </EditForm>
          </SettingsPanel>
          <SettingsPanel
            title="Delete"
            about="Its keys stop working, its jobs stop, and nobody can open it again. It is erased after 30 days."
          >
            <ConfirmDialog
              title={`Delete ${name}?`}
              about="Its running jobs stop. This cannot be undone."
              verb="Delete project"
              typeToConfirm={slug}
              action={() => mutate(DELETE, { id }, { quiet: true }).then(() => reloadAppAt('/projects'))}
              trigger={
                <Button icon={Trash2} className="text-bad">
                  Delete project
                </Button>
              }
            />
          </SettingsPanel>
          <SettingsPanel title="Erase" about="Everything in it is destroyed now, with its audit entries.">
            <EraseDialog id={id} noun="project" word={slug} leaveTo="/projects" />
          </SettingsPanel>
        </>
      )}
    </>
  )
}

export function ProjectSettingsPage() {
  const { id, name, canAdminister } = useProject()
  const [{ after }] = useUrlState()
  return (
    <PageLayout title={name} parent="Project">
      <QueryBoundary read={usePageQuery(SETTINGS, { id, withKeys: canAdminister, after })}>
        {({ project }) =>
          project && (
            <Tabs
              tabs={[
                project.apiKeys !== undefined && {
                  key: 'keys',
                  title: 'API keys',
                  count: project.apiKeys.totalCount,
                  content: <ApiKeys keys={project.apiKeys} />,
                },
                canAdminister && { key: 'storage', title: 'Storage', content: <ProjectStorage id={id} /> },
                { key: 'general', title: 'General', content: <General {...project} /> },
              ]}
            />
          )
        }
      </QueryBoundary>
    </PageLayout>
  )
}

import { Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { restartAt } from '../../api/session.ts'
import { usePageRead } from '../../api/use-read.ts'
import { Button } from '../../ui/button.tsx'
import { Confirm } from '../../ui/dialog.tsx'
import { Erase } from '../../ui/erase.tsx'
import { EditForm } from '../../ui/forms/edit-form.tsx'
import { TextArea, TextField } from '../../ui/forms/fields.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Page, Panel } from '../../ui/page.tsx'
import { Tabs } from '../../ui/tabs.tsx'
import { Code, Facts, Id } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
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
  return (
    <>
      <Panel
        title="Identity"
        about={
          canAdminister
            ? 'The slug is what forge.yaml names as its project.'
            : 'Only an administrator can change the project or see its keys.'
        }
      >
        <Facts
          rows={[
            ['Slug', <Code key="slug">{slug}</Code>],
            ['Id', <Id key="id" id={id} />],
          ]}
        />
      </Panel>
      {canAdminister && (
        <>
          <Panel title="Details">
            <EditForm
              revision={revision}
              save={async (values, from) =>
                (
                  await mutate(UPDATE, {
                    id,
                    input: {
                      revision: from,
                      name: values.required('name'),
                      description: values.text('description') ?? null,
                    },
                  })
                ).updateProject
              }
            >
              <TextField name="name" label="Name" required defaultValue={name} />
              <TextArea name="description" label="Description" defaultValue={description} />
            </EditForm>
          </Panel>
          <Panel
            title="Delete"
            about="Its keys stop working, its jobs stop, and nobody can open it again. It is erased after 30 days."
          >
            <Confirm
              title={`Delete ${name}?`}
              about="Its running jobs stop. This cannot be undone."
              verb="Delete project"
              typeToConfirm={slug}
              action={() => mutate(DELETE, { id }, { quiet: true }).then(() => restartAt('/projects'))}
              trigger={
                <Button icon={Trash2} className="text-bad">
                  Delete project
                </Button>
              }
            />
          </Panel>
          <Panel title="Erase" about="Everything in it is destroyed now, with its audit entries.">
            <Erase id={id} noun="project" word={slug} leaveTo="/projects" />
          </Panel>
        </>
      )}
    </>
  )
}

export function ProjectSettingsPage() {
  const { id, name, canAdminister } = useProject()
  const [{ after }] = useUrlState()
  return (
    <Page title="Project and keys" parent={name}>
      <Loaded read={usePageRead(SETTINGS, { id, withKeys: canAdminister, after })}>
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
      </Loaded>
    </Page>
  )
}

import { bytes, plural } from '@broks-forge/sdk/format'
import { HardDrive } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { EditForm } from '../../ui/forms/edit-form.tsx'
import { TextField } from '../../ui/forms/fields.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Panel } from '../../ui/page.tsx'
import { PagedTable } from '../../ui/table.tsx'
import { Dash, Facts } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'

const STORAGE = graphql(`
  fragment ProjectStorage on Project {
    id
    name
    revision
    retentionDays
    storage {
      itemBytes
      runBytes
      spanBytes
      totalBytes
    }
  }
`)
const OF_PROJECT = graphql('query ProjectStorage($id: ID!) { project(id: $id) { ...ProjectStorage } }', [STORAGE])
const OF_ORGANIZATION = graphql(
  `
    query OrganizationStorage($id: ID!, $after: String) {
      organization(id: $id) {
        projects(first: 20, after: $after) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            ...ProjectStorage
          }
        }
      }
    }
  `,
  [STORAGE],
)
const KEEP = graphql(
  'mutation SetRetention($id: ID!, $input: UpdateProjectInput!) { updateProject(id: $id, input: $input) { revision } }',
)

const PARTS = [
  ['Items', 'itemBytes'],
  ['Runs', 'runBytes'],
  ['Spans', 'spanBytes'],
  ['Total', 'totalBytes'],
] as const

export const ProjectStorage = ({ id }: { id: string }) => (
  <Loaded read={useRead(OF_PROJECT, { id })}>
    {({ project }) => {
      if (!project?.storage) return null
      const { storage, revision, retentionDays } = project
      return (
        <>
          <Panel title="Space" about="About what it takes in the database, after compression.">
            <Facts rows={PARTS.map(([name, part]) => [name, bytes(storage[part])])} />
          </Panel>
          <Panel title="Retention" about="Counts and datasets stay, and a live release's baseline is kept whole.">
            <EditForm
              revision={revision}
              save={async (values, from) => {
                const input = { revision: from, retentionDays: values.number('retentionDays') ?? null }
                return (await mutate(KEEP, { id, input })).updateProject
              }}
            >
              <TextField
                name="retentionDays"
                label="Days to keep runs' texts and spans"
                type="number"
                min={1}
                placeholder="For ever"
                defaultValue={retentionDays}
                hint="Those that are older go for good, within minutes of saving."
              />
            </EditForm>
          </Panel>
        </>
      )
    }}
  </Loaded>
)

export function OrganizationStorage({ id }: { id: string }) {
  const [{ after }] = useUrlState()
  return (
    <Loaded read={useRead(OF_ORGANIZATION, { id, after })}>
      {({ organization }) =>
        organization?.projects.totalCount ? (
          <PagedTable
            label="Space of each project"
            list={organization.projects}
            columns={[
              { title: 'Project', fit: 'text', cell: ({ name }) => <span className="font-medium">{name}</span> },
              {
                title: 'Texts are kept',
                cell: ({ retentionDays }) => (retentionDays ? plural(retentionDays, 'day') : 'For ever'),
              },
              ...PARTS.map(([title, part]) => ({
                title,
                fit: 'number' as const,
                cell: ({ storage }: FragmentOf<typeof STORAGE>) => (storage ? bytes(storage[part]) : <Dash />),
              })),
            ]}
          />
        ) : (
          <Empty icon={HardDrive} title="No project yet">
            The space that each project takes is listed here.
          </Empty>
        )
      }
    </Loaded>
  )
}

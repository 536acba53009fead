import { formatBytes, pluralize } from '@broks-forge/sdk/format'
import { HardDrive } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { EditForm } from '../../ui/forms/edit-form.tsx'
import { TextField } from '../../ui/forms/fields.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, SettingsPanel } from '../../ui/layout/page.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { Dash, DescriptionList } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'

const STORAGE = graphql(`
  fragment ProjectStorage on Project {
    id
    name
    revision
    retentionDays
    storage {
      itemBytes
      fileBytes
      runBytes
      spanBytes
      totalBytes
    }
  }
`)
const PROJECT_STORAGE = graphql('query ProjectStorage($id: ID!) { project(id: $id) { ...ProjectStorage } }', [STORAGE])
const ORGANIZATION_STORAGE = graphql(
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
const SET_RETENTION = graphql(
  'mutation SetRetention($id: ID!, $input: UpdateProjectInput!) { updateProject(id: $id, input: $input) { revision } }',
)

const PARTS = [
  ['Items', 'itemBytes'],
  ['Files', 'fileBytes'],
  ['Runs', 'runBytes'],
  ['Spans', 'spanBytes'],
  ['Total', 'totalBytes'],
] as const

export const ProjectStorage = ({ id }: { id: string }) => (
  <QueryBoundary read={useApiQuery(PROJECT_STORAGE, { id })}>
    {({ project }) => {
      if (!project?.storage) return null
      const { storage, revision, retentionDays } = project
      return (
        <>
          <SettingsPanel title="Space" about="About what it takes in the database, after compression.">
            <DescriptionList rows={PARTS.map(([name, part]) => [name, formatBytes(storage[part])])} />
          </SettingsPanel>
          <SettingsPanel
            title="Retention"
            about="Counts and datasets stay, and a live release's baseline is kept whole."
          >
            <EditForm
              revision={revision}
              save={async (values, from) => {
                const input = { revision: from, retentionDays: values.number('retentionDays') ?? null }
                return (await mutate(SET_RETENTION, { id, input })).updateProject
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
          </SettingsPanel>
        </>
      )
    }}
  </QueryBoundary>
)

export function OrganizationStorage({ id }: { id: string }) {
  const [{ after }] = useUrlState()
  return (
    <QueryBoundary read={useApiQuery(ORGANIZATION_STORAGE, { id, after })}>
      {({ organization }) =>
        organization?.projects.totalCount ? (
          <PagedTable
            label="Space of each project"
            list={organization.projects}
            columns={[
              { title: 'Project', fit: 'text', cell: ({ name }) => <span className="font-medium">{name}</span> },
              {
                title: 'Texts are kept',
                cell: ({ retentionDays }) => (retentionDays ? pluralize(retentionDays, 'day') : 'For ever'),
              },
              ...PARTS.map(([title, part]) => ({
                title,
                fit: 'number' as const,
                cell: ({ storage }: FragmentOf<typeof STORAGE>) => (storage ? formatBytes(storage[part]) : <Dash />),
              })),
            ]}
          />
        ) : (
          <EmptyState icon={HardDrive} title="No project yet">
            The space that each project takes is listed here.
          </EmptyState>
        )
      }
    </QueryBoundary>
  )
}

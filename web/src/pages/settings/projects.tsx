import { Link, useNavigate } from '@tanstack/react-router'
import { Building2, FolderKanban, Plus } from 'lucide-react'
import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { usePageQuery, useApiQuery } from '../../api/use-api-query.ts'
import { Button, buttonClass } from '../../ui/controls/button.tsx'
import { FormDialog } from '../../ui/overlays/dialog.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { TextArea, TextField } from '../../ui/forms/fields.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout, Section } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { DataTable } from '../../ui/display/table.tsx'
import { Code, RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { isRoleAtLeast } from '../../ui/navigation/workspace.ts'

const PROJECTS = graphql(`
  fragment Projects on ProjectConnection {
    totalCount
    pageInfo {
      hasNextPage
      endCursor
    }
    nodes {
      id
      name
      slug
      description
      createdAt
    }
  }
`)

const ORGANIZATIONS = graphql(
  `
    query Organizations($after: String) {
      organizations(first: 20, after: $after) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          name
          slug
          viewerRole
          projects {
            ...Projects
          }
        }
      }
    }
  `,
  [PROJECTS],
)

const MORE = graphql(
  'query MoreProjects($id: ID!, $after: String) { organization(id: $id) { projects(after: $after) { ...Projects } } }',
  [PROJECTS],
)
const CREATE_PROJECT = graphql(
  'mutation CreateProject($input: CreateProjectInput!) { createProject(input: $input) { slug } }',
)
const CREATE_ORGANIZATION = graphql(
  'mutation CreateOrganization($name: String!) { createOrganization(name: $name) { id } }',
)

type Organization = ResultOf<typeof ORGANIZATIONS>['organizations']['nodes'][number]

function NewProject({ organization, isFirst }: { organization: Organization; isFirst: boolean }) {
  const navigate = useNavigate()
  return (
    <FormDialog
      title={`New project in ${organization.name}`}
      trigger={
        <Button look={isFirst ? 'primary' : 'plain'} icon={Plus}>
          New project
        </Button>
      }
      submit="Create"
      action={async (values) => {
        const input = {
          organizationId: organization.id,
          name: values.required('name'),
          description: values.text('description'),
        }
        const { slug } = (await mutate(CREATE_PROJECT, { input })).createProject
        await navigate({ to: '/p/$org/$project', params: { org: organization.slug, project: slug } })
      }}
    >
      <TextField name="name" label="Name" required maxLength={100} />
      <TextArea name="description" label="Description" />
    </FormDialog>
  )
}

function OrganizationProjects({ organization }: { organization: Organization }) {
  const [after, setAfter] = useState<string>()
  const later = useApiQuery(MORE, { id: organization.id, after }, { pause: !after }).data?.organization?.projects
  const projects = (after && later) || organization.projects
  const isEmpty = projects.totalCount === 0
  const create = isRoleAtLeast(organization.viewerRole, 'ADMIN') && (
    <NewProject organization={organization} isFirst={isEmpty} />
  )
  return (
    <Section
      title={organization.name}
      aside={
        <div className="flex flex-wrap items-center gap-2">
          <Tag>{humanizeName(organization.viewerRole)}</Tag>
          <Link to="/o/$org" params={{ org: organization.slug }} className={buttonClass('quiet')}>
            Members and settings
          </Link>
          {!isEmpty && create}
        </div>
      }
    >
      {isEmpty ? (
        <EmptyState icon={FolderKanban} title="No project yet" action={create}>
          A project holds agents, datasets and their evaluations.{' '}
          {create ? 'Make one to get a first result, or to load the demo.' : 'Ask an administrator to make one.'}
        </EmptyState>
      ) : (
        <DataTable
          label={`Projects of ${organization.name}`}
          rows={projects.nodes}
          keyOf={({ id }) => id}
          columns={[
            {
              title: 'Name',
              fit: 'text',
              cell: ({ name, slug }) => (
                <Link
                  to="/p/$org/$project"
                  params={{ org: organization.slug, project: slug }}
                  className="row-link font-medium"
                >
                  {name}
                </Link>
              ),
            },
            {
              title: 'Description',
              fit: 'text',
              cell: ({ description }) => description && <span className="text-muted">{description}</span>,
            },
            { title: 'Slug', cell: ({ slug }) => <Code>{slug}</Code> },
            { title: 'Created', fit: 'number', cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
          ]}
        />
      )}
      <Pager list={projects} after={after} onPage={setAfter} />
    </Section>
  )
}

const NewOrganization = () => (
  <FormDialog
    title="New organization"
    about="You become its owner."
    trigger={<Button icon={Building2}>New organization</Button>}
    submit="Create"
    action={(values) => mutate(CREATE_ORGANIZATION, { name: values.required('name') })}
  >
    <TextField name="name" label="Name" required maxLength={100} />
  </FormDialog>
)

export function ProjectsPage() {
  const [{ after }] = useUrlState()
  return (
    <PageLayout
      narrow
      title="All projects"
      about="By organization. Your role in an organization holds in all its projects."
      actions={<NewOrganization />}
    >
      <QueryBoundary read={usePageQuery(ORGANIZATIONS, { after })}>
        {({ organizations }) => (
          <>
            {organizations.totalCount === 0 && (
              <EmptyState icon={Building2} title="You are in no organization">
                Ask your team for an invitation, or start one with "New organization".
              </EmptyState>
            )}
            {organizations.nodes.map((organization) => (
              <OrganizationProjects key={organization.id} organization={organization} />
            ))}
            <Pager list={organizations} />
          </>
        )}
      </QueryBoundary>
    </PageLayout>
  )
}

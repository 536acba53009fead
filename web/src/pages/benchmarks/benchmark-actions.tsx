import { Pencil, Trash2, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { AddButton, Button } from '../../ui/controls/button.tsx'
import { useOpenPage } from '../../ui/navigation/links.tsx'
import { ConfirmDialog, Dialog } from '../../ui/overlays/dialog.tsx'
import { ExportMenu } from '../../ui/controls/export-menu.tsx'
import { useRevision } from '../../ui/forms/conflict.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { BenchmarkFields, readBenchmarkFields } from './benchmark-fields.tsx'
import type { LeaderboardRow } from './entry.ts'
import { JobChecklist } from './job-checklist.tsx'

export const EDITABLE = graphql(`
  fragment EditableBenchmark on Benchmark {
    id
    name
    description
    axis
    rankBy
    revision
  }
`)

type Editable = FragmentOf<typeof EDITABLE>

const UPDATE = graphql(`
  mutation UpdateBenchmark($id: ID!, $input: UpdateBenchmarkInput!) {
    updateBenchmark(id: $id, input: $input) {
      id
      revision
    }
  }
`)

const DELETE = graphql('mutation DeleteBenchmark($id: ID!) { deleteBenchmark(id: $id) { id } }')

export function RemoveEntry({ benchmark: { id, revision }, entry }: { benchmark: Editable; entry: LeaderboardRow }) {
  if (!useProject().canEdit) return null
  return (
    <ConfirmDialog
      title={`Remove ${entry.label}?`}
      about="The job and its runs stay, and one that is running goes on."
      verb="Remove"
      action={() => mutate(UPDATE, { id, input: { revision, removeJobIds: [entry.job.id] } })}
      trigger={<Button look="quiet" small icon={X} aria-label={`Remove ${entry.label}`} />}
    />
  )
}

interface UpdateProps {
  benchmark: Editable
  submit: string
  read(values: FormValues): Omit<Schema<'UpdateBenchmarkInput'>, 'revision'>
  notice?: string
  close(): void
  children: ReactNode
}

function UpdateForm({ benchmark, submit, read, notice, close, children }: UpdateProps) {
  const { revision, conflict } = useRevision(benchmark, notice)
  const save = (values: FormValues) =>
    mutate(UPDATE, { id: benchmark.id, input: { ...read(values), revision } }).then(close)
  return (
    <ActionForm submit={submit} action={save} onCancel={close}>
      {children}
      {conflict}
    </ActionForm>
  )
}

function readJobs(values: FormValues) {
  const addJobIds = values.all('jobIds')
  if (addJobIds.length === 0) throw new Error('Tick at least one job.')
  return { addJobIds }
}

interface ActionsProps {
  benchmark: Editable
  entries: LeaderboardRow[]
  /** The ranking on screen, which may not be the saved one. */
  rankBy: Editable['rankBy']
}

export function BenchmarkActions({ benchmark, entries, rankBy }: ActionsProps) {
  const { canEdit, canAdminister } = useProject()
  const openList = useOpenPage('benchmarks')
  const { id, name } = benchmark
  return (
    <>
      <ExportMenu id={id} rankBy={rankBy} />
      {canAdminister && (
        <ConfirmDialog
          title={`Delete ${name}?`}
          about="Its jobs and their runs stay."
          verb="Delete"
          action={() => mutate(DELETE, { id }).then(() => openList())}
          trigger={<Button icon={Trash2}>Delete</Button>}
        />
      )}
      {canEdit && (
        <>
          <Dialog title={`Edit ${name}`} trigger={<Button icon={Pencil}>Edit</Button>}>
            {(close) => (
              <UpdateForm benchmark={benchmark} submit="Save" read={readBenchmarkFields} close={close}>
                <BenchmarkFields from={benchmark} />
              </UpdateForm>
            )}
          </Dialog>
          <Dialog wide title={`Add jobs to ${name}`} trigger={<AddButton>Add jobs</AddButton>}>
            {(close) => (
              <UpdateForm
                benchmark={benchmark}
                submit="Add"
                read={readJobs}
                notice="Someone has changed the benchmark since you opened this."
                close={close}
              >
                <JobChecklist without={entries.map(({ job }) => job.id)} />
              </UpdateForm>
            )}
          </Dialog>
        </>
      )}
    </>
  )
}

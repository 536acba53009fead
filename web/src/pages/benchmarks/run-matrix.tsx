import { Grid3x3, Plus, X } from 'lucide-react'
import { useCallback, useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useIdempotencyKey } from '../../api/use-idempotency-key.ts'
import type { ArtifactChoice } from '../../ui/artifacts/artifact-choices.ts'
import { Button } from '../../ui/controls/button.tsx'
import { useOpenPage } from '../../ui/navigation/links.tsx'
import { Dialog } from '../../ui/overlays/dialog.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { TextField } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import { JobFields, readJobFields } from '../../ui/forms/evaluation/job-fields.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import {
  JobArtifacts,
  JOB_ARTIFACT_KINDS,
  NONE_LABELS,
  type JobArtifactChoices,
} from '../../ui/jobs/start/job-artifacts.tsx'
import { useSuggestions } from '../../ui/jobs/start/use-suggestions.ts'
import { VersionPicker } from '../../ui/artifacts/version-picker.tsx'
import { ARTIFACT_KIND_INFO, type ArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { BenchmarkFields, readBenchmarkFields } from './benchmark-fields.tsx'
import { MatrixSize, readMatrix } from './matrix-size.tsx'

const START = graphql('mutation StartBenchmark($input: StartBenchmarkInput!) { startBenchmark(input: $input) { id } }')

interface VersionsProps {
  kind: ArtifactKindKey
  artifacts: ArtifactChoice[]
  /** For the first picker. */
  suggestion: ReturnType<ReturnType<typeof useSuggestions>['suggest']>
}

/** One or more versions of a kind. "None" cannot be one of several, so only a lone picker offers it. */
function Versions({ kind, artifacts, suggestion }: VersionsProps) {
  const [rows, setRows] = useState([0])
  const [hasChoice, setHasChoice] = useState(false)
  const onPick = useCallback((_name: string, id: string | undefined) => setHasChoice(id !== undefined), [])
  const { noun } = ARTIFACT_KIND_INFO[kind]
  const getRowLabel = (index: number) => (index === 0 ? humanizeName(noun) : `${humanizeName(noun)} ${index + 1}`)
  const none = rows.length === 1 ? NONE_LABELS[kind] : undefined
  // Once there are several, the first stays as it was when the second was added.
  const [kept, setKept] = useState<string | null>(null)
  const first = { ...suggestion, suggested: rows.length > 1 ? kept : suggestion.suggested }
  function addRow() {
    setKept(first.suggested)
    setRows([...rows, Math.max(...rows) + 1])
  }
  return (
    <div className="flex flex-col items-start gap-2">
      {rows.map((row, index) => (
        <div key={row} className="grid w-full grid-flow-col grid-cols-1 items-end gap-2">
          <VersionPicker
            name={kind}
            label={getRowLabel(index)}
            artifacts={row === 0 ? artifacts : [...artifacts.slice(row), ...artifacts.slice(0, row)]}
            initial={undefined}
            pickFirst={row > 0}
            {...(row === 0 && first)}
            onPick={onPick}
            none={none}
          />
          {rows.length > 1 && (
            <Button
              look="quiet"
              small
              icon={X}
              aria-label={`Remove ${getRowLabel(index).toLowerCase()}`}
              className="mb-1"
              onClick={() => setRows(rows.filter((other) => other !== row))}
            />
          )}
        </div>
      ))}
      {(hasChoice || rows.length > 1) && (
        <Button look="quiet" small icon={Plus} onClick={addRow}>
          Another {noun}
        </Button>
      )}
    </div>
  )
}

function AllVersions({ parts }: { parts: JobArtifactChoices }) {
  const { suggest } = useSuggestions(parts)
  return JOB_ARTIFACT_KINDS.map((kind) => (
    <Versions key={kind} kind={kind} artifacts={parts[kind]} suggestion={suggest(kind)} />
  ))
}

function MatrixForm({ close }: { close(): void }) {
  const openBenchmark = useOpenPage('benchmarks/$id')
  const idempotencyKey = useIdempotencyKey()
  async function start(values: FormValues) {
    const { axis, ...fields } = readBenchmarkFields(values)
    const input = { ...fields, axis: axis || null, ...readMatrix(values), ...readJobFields(values), idempotencyKey }
    await openBenchmark((await mutate(START, { input })).startBenchmark.id)
  }
  return (
    <JobArtifacts close={close}>
      {(parts) => (
        <ActionForm submit="Run" action={start} onCancel={close}>
          <BenchmarkFields mayInferAxis />
          <hr />
          <AllVersions parts={parts} />
          <TextField
            name="models"
            label="Models"
            placeholder="Each agent version's own"
            hint="With commas between them. Each agent is run with each model."
          />
          <hr />
          <JobFields defaultTrials={1} />
          <MatrixSize />
        </ActionForm>
      )}
    </JobArtifacts>
  )
}

export const RunMatrix = () => (
  <Dialog
    wide
    title="Run a matrix"
    about="A job for every combination. The benchmark fills as they finish."
    trigger={
      <Button look="primary" icon={Grid3x3}>
        Run a matrix
      </Button>
    }
  >
    {(close) => <MatrixForm close={close} />}
  </Dialog>
)

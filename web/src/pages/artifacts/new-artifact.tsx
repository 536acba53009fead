import { useNavigate } from '@tanstack/react-router'
import { Plus } from 'lucide-react'
import { Button } from '../../ui/controls/button.tsx'
import { Dialog, FormDialog } from '../../ui/overlays/dialog.tsx'
import { TextArea, TextField } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import { useReplacedVersion } from '../../ui/forms/replaced-version.tsx'
import { getArtifactKindKey, ARTIFACT_KIND_INFO, type ArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { RunnerDialog } from '../../ui/jobs/runner-command.tsx'
import { toast } from '../../ui/overlays/toast.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { EDITORS } from './editors.tsx'
import type { VersionDetail } from './version-query.ts'

const Notes = () => <TextArea name="notes" label="Notes" placeholder="Why this version exists" />

const Replaced = ({ activeId }: { activeId: string }) => useReplacedVersion(activeId).conflict

export function NewArtifact({ kind }: { kind: ArtifactKindKey }) {
  const project = useProject()
  const navigate = useNavigate()
  const title = `New ${ARTIFACT_KIND_INFO[kind].noun}`
  return (
    <FormDialog
      wide
      title={title}
      trigger={
        <Button look="primary" icon={Plus}>
          {title}
        </Button>
      }
      submit="Create"
      action={async (values) => {
        const { made } = await EDITORS[kind].create({ project: project.id, name: values.required('name') }, values)
        await navigate({ to: '/p/$org/$project/$kind/$id', params: { ...project.params, kind, id: made.id } })
      }}
    >
      <TextField name="name" label="Name" required maxLength={100} />
      {EDITORS[kind].fields()}
      <Notes />
    </FormDialog>
  )
}

/** `newest` is the highest number so far, which tells a new version from one that already had this content. */
export function NewVersion({ from, activeId, newest }: { from: VersionDetail; activeId: string; newest: number }) {
  const [, change] = useUrlState()
  const kind = getArtifactKindKey(from.id)
  const waits = kind === 'agents' || kind === 'prompts'
  // A version from this form would match no file, so nothing could run it.
  if (from.__typename === 'AgentVersion' && from.runOn === 'CLIENT')
    return (
      <RunnerDialog
        icon={Plus}
        command="forge eval"
        why="A runner calls this agent, so its versions come from there. Edit its code or its settings, which makes a version when it is next evaluated."
      >
        New version
      </RunnerDialog>
    )
  return (
    <Dialog
      wide
      title={`New version of ${from.artifact.name}`}
      about={
        waits ? `It starts from v${from.number}, and waits for a promotion.` : 'It becomes the active version at once.'
      }
      trigger={<Button icon={Plus}>New version</Button>}
    >
      {(close) => (
        <ActionForm
          submit="Save version"
          onCancel={close}
          action={async (values) => {
            const { made } = await EDITORS[kind].addVersion(from.artifact.id, values)
            close()
            change({ tab: undefined, version: made.id, against: undefined })
            const replaced = made.replacedSecrets?.length
              ? ` The secret is replaced: ${made.replacedSecrets.join(', ')}.`
              : ''
            toast(
              made.number > newest
                ? `Saved as v${made.number}.`
                : `That is the same as v${made.number}, so no version was added.${replaced}`,
            )
          }}
        >
          {EDITORS[kind].fields(from)}
          <Notes />
          {!waits && <Replaced activeId={activeId} />}
        </ActionForm>
      )}
    </Dialog>
  )
}

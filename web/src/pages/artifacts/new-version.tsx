import { Plus } from 'lucide-react'
import { lazy, Suspense } from 'react'
import { explainChunkLoadError } from '../../api/fetch-server.ts'
import { getArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { Button } from '../../ui/controls/button.tsx'
import { RunnerDialog } from '../../ui/jobs/runner-command.tsx'
import { Skeleton } from '../../ui/layout/query-boundary.tsx'
import { Dialog } from '../../ui/overlays/dialog.tsx'
import type { NewVersionProps } from './new-version-form.tsx'

const NewVersionForm = lazy(() =>
  import('./new-version-form.tsx').then((form) => ({ default: form.NewVersionForm }), explainChunkLoadError),
)

export function NewVersion(props: NewVersionProps) {
  const { from } = props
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
        <Suspense fallback={<Skeleton />}>
          <NewVersionForm {...props} waits={waits} close={close} />
        </Suspense>
      )}
    </Dialog>
  )
}

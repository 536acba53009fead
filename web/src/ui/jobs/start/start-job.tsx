import { Play } from 'lucide-react'
import { lazy, Suspense } from 'react'
import { explainChunkLoadError } from '../../../api/fetch-server.ts'
import { Button, type ButtonProps } from '../../controls/button.tsx'
import { Skeleton } from '../../layout/query-boundary.tsx'
import { useProject } from '../../navigation/workspace.ts'
import { Dialog } from '../../overlays/dialog.tsx'
import { RunnerDialog } from '../runner-command.tsx'
import type { JobPreset } from './start-form.tsx'

const StartForm = lazy(() =>
  import('./start-form.tsx').then((form) => ({ default: form.StartForm }), explainChunkLoadError),
)

interface Props extends ButtonProps {
  preset?: JobPreset
  /** Given if what it would run is known to need a runner. */
  whyLocal?: string | null
}

export function StartJob({ preset, whyLocal, children = 'Run evaluation', ...button }: Props) {
  if (!useProject().canEdit) return null
  const failedIn = preset?.part?.onlyFailed?.id
  if (whyLocal)
    return (
      <RunnerDialog
        icon={Play}
        {...button}
        command={`forge eval${failedIn ? ` --only-failed ${failedIn}` : ''}`}
        why={whyLocal}
      >
        {children}
      </RunnerDialog>
    )
  return (
    <Dialog
      wide
      title="Run an evaluation"
      trigger={
        <Button icon={Play} {...button}>
          {children}
        </Button>
      }
    >
      {(close) => (
        <Suspense fallback={<Skeleton />}>
          <StartForm preset={preset} close={close} />
        </Suspense>
      )}
    </Dialog>
  )
}

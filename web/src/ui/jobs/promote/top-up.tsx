import { Layers } from 'lucide-react'
import { Button } from '../../controls/button.tsx'
import { ActionForm } from '../../forms/form.tsx'
import { TopUpFields, useTopUp } from './top-up-fields.tsx'
import { RunnerDialog } from '../runner-command.tsx'
import { Dialog } from '../../overlays/dialog.tsx'

function TopUpForm({ id, close }: { id: string; close(): void }) {
  const topUp = useTopUp()
  return (
    <ActionForm submit="Top up" disposable onCancel={close} action={(values) => topUp(id, values)}>
      <TopUpFields id={id} />
    </ActionForm>
  )
}

export const TopUp = ({ id, whyLocal }: { id: string; whyLocal: string | null }) =>
  whyLocal ? (
    <RunnerDialog icon={Layers} command={`forge top-up ${id}`} why={whyLocal}>
      Top up
    </RunnerDialog>
  ) : (
    <Dialog
      title="Top up this baseline"
      about="A new job runs the same build again. Its trials are added to this job's when a gate compares with it."
      trigger={<Button icon={Layers}>Top up</Button>}
    >
      {(close) => <TopUpForm id={id} close={close} />}
    </Dialog>
  )

// The server never runs users' code, so the app gives a command where it would offer to start a call to that code.
import type { ReactNode } from 'react'
import { Button, type ButtonProps } from '../controls/button.tsx'
import { Code, CopyButton } from '../display/text.tsx'
import { Dialog } from '../overlays/dialog.tsx'

export const AGENT_IS_LOCAL = 'The agent runs on your own machine, and not on the server.'
export const SCORER_IS_LOCAL = 'A code metric runs on your own machine, and not on the server.'

interface Props {
  command: string
  why: ReactNode
}

export const RunnerCommand = ({ command, why }: Props) => (
  <div role="status" className="flex flex-col gap-2">
    <p className="text-pretty">{why} Run this in the folder of its forge.yaml:</p>
    <div className="flex items-center justify-between gap-2 rounded-md border bg-sunken py-1.5 pr-1.5 pl-3 wrap-anywhere">
      <Code>{command}</Code>
      <CopyButton text={command} what="the command" />
    </div>
    <p className="text-xs text-muted">If the SDK was given the function, go on from that code instead.</p>
  </div>
)

export const RunnerDialog = ({ command, why, children, ...button }: Props & ButtonProps) => (
  <Dialog wide title="Run it where the code is" trigger={<Button {...button}>{children}</Button>}>
    {() => <RunnerCommand command={command} why={why} />}
  </Dialog>
)

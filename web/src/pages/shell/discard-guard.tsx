import { useBlocker, type ShouldBlockFn } from '@tanstack/react-router'
import { AlertDialog } from 'radix-ui'
import { useState } from 'react'
import { useEventListener } from '../../api/use-event-listener.ts'
import { Button } from '../../ui/controls/button.tsx'
import { confirmDiscard, discardPrompts, listUnsaved, type DiscardPrompt } from '../../ui/navigation/unsaved-changes.ts'

const shouldBlockFn: ShouldBlockFn = async ({ action, current, next }) => {
  const keepsPage = current.pathname === next.pathname && current.search.tab === next.search.tab
  const isByHistory = action !== 'PUSH' && action !== 'REPLACE'
  const losses = listUnsaved(keepsPage ? 'dialog' : 'page').filter(({ isBeingSaved }) => isByHistory || !isBeingSaved)
  return !(await confirmDiscard(losses))
}

const enableBeforeUnload = () => listUnsaved('page').some(({ isBeingSaved }) => !isBeingSaved)

/** Asks before anything unsaved is discarded, whether by a dialog, a link, the back button or a reload. */
export function DiscardGuard() {
  const [question, setQuestion] = useState<DiscardPrompt & { focused: Element | null }>()
  useBlocker({ shouldBlockFn, enableBeforeUnload })
  useEventListener(discardPrompts, 'ask', ({ detail }: CustomEvent<DiscardPrompt>) =>
    setQuestion({ ...detail, focused: document.activeElement }),
  )
  if (!question) return null
  const { loss, focused } = question
  function answer(discards: boolean) {
    question?.answer(discards)
    setQuestion(undefined)
  }
  return (
    <AlertDialog.Root open onOpenChange={() => answer(false)}>
      <AlertDialog.Portal>
        <AlertDialog.Overlay className="fixed inset-0 z-50 flex items-start justify-center bg-scrim px-4 py-[20vh]">
          <AlertDialog.Content
            className="popup w-full max-w-sm p-5"
            onCloseAutoFocus={() => focused instanceof HTMLElement && focused.focus()}
          >
            <AlertDialog.Title className="text-[0.9375rem] font-semibold">{loss.title}</AlertDialog.Title>
            <AlertDialog.Description className="mt-1 text-pretty text-muted">{loss.about}</AlertDialog.Description>
            <div className="mt-4 flex justify-end gap-2">
              <AlertDialog.Cancel asChild>
                <Button>{loss.stay}</Button>
              </AlertDialog.Cancel>
              <Button look="danger" onClick={() => answer(true)}>
                {loss.leave}
              </Button>
            </div>
          </AlertDialog.Content>
        </AlertDialog.Overlay>
      </AlertDialog.Portal>
    </AlertDialog.Root>
  )
}

import clsx from 'clsx'
import { Popover } from 'radix-ui'
import { useState, type ComponentProps } from 'react'
import { useChoiceText } from './job-choices.ts'
import { JobMenu, type MenuProps } from './job-menu.tsx'

interface Props extends MenuProps, Omit<ComponentProps<'button'>, 'value'> {
  /** Shown while the value is neither a job nor one of `others`. */
  placeholder?: string
}

/** Looks like a select, and searches the server for any completed job of the project. */
export function JobPicker({ value, choose, others, agent, without, name, placeholder, className, ...button }: Props) {
  const [open, setOpen] = useState(false)
  const jobText = useChoiceText(value?.startsWith('evaluation:') ? value : undefined)
  const text = others?.[value ?? ''] ?? jobText ?? placeholder ?? 'Choose a job'
  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      {name && <input type="hidden" name={name} value={value ?? ''} />}
      <Popover.Trigger role="combobox" title={text} className={clsx('control text-left', className)} {...button}>
        {text}
      </Popover.Trigger>
      <Popover.Content
        aria-label="Choose a job"
        align="start"
        sideOffset={4}
        collisionPadding={16}
        className="popup flex max-h-(--radix-popover-content-available-height) w-[min(34rem,90vw)] flex-col outline-none"
      >
        <JobMenu
          {...{ value, others, agent, without }}
          choose={(chosen) => {
            setOpen(false)
            choose(chosen)
          }}
        />
      </Popover.Content>
    </Popover.Root>
  )
}

import clsx from 'clsx'
import { SearchX, type LucideIcon } from 'lucide-react'
import { useEffect, type ReactNode } from 'react'

export function useTitle(title: string) {
  useEffect(() => void (document.title = `${title} · Brok's Forge`), [title])
}

interface PageProps {
  title: string
  /** Shown in place of the title, where that holds links. */
  heading?: ReactNode
  parent?: ReactNode
  about?: ReactNode
  actions?: ReactNode
  narrow?: boolean
  children: ReactNode
}

export function PageLayout({ title, heading, parent, about, actions, narrow, children }: PageProps) {
  useTitle(title)
  return (
    <div
      data-page
      className={clsx(
        'mx-auto flex flex-col gap-5 px-4 pt-5 pb-10 sm:px-5 lg:px-8',
        narrow ? 'max-w-4xl' : 'max-w-[90rem]',
      )}
    >
      <header className="flex flex-wrap items-end justify-between gap-x-6 gap-y-3">
        <div className="min-w-0">
          {parent && <div className="mb-0.5 text-xs text-muted">{parent}</div>}
          <h1 className="flex min-h-8 flex-wrap items-center gap-x-2 text-xl font-semibold tracking-tight wrap-anywhere">
            {heading ?? title}
          </h1>
          {about && <div className="mt-0.5 max-w-3xl text-muted wrap-anywhere">{about}</div>}
        </div>
        <div className="flex max-w-full flex-wrap gap-2">{actions}</div>
      </header>
      {children}
    </div>
  )
}

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="flex min-w-0 flex-col gap-2">
      <div className="flex min-h-8 flex-wrap items-center justify-between gap-2">
        <h2 className="text-sm font-semibold">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  )
}

interface CardProps {
  title: string
  aside?: ReactNode
  className?: string
  children: ReactNode
}

export function Card({ title, aside, className, children }: CardProps) {
  return (
    <section className={clsx('card flex min-w-0 flex-col gap-3 p-4', className)}>
      <div className="flex items-baseline justify-between gap-2 text-xs text-muted">
        <h2 className="font-medium">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  )
}

/** A titled block of a settings page. */
export function SettingsPanel({ title, about, children }: { title: string; about?: ReactNode; children: ReactNode }) {
  return (
    <section className="flex flex-wrap gap-x-8 gap-y-3 border-t pt-5 first:border-0 first:pt-0">
      <div className="w-full lg:w-60">
        <h2 className="font-semibold">{title}</h2>
        {about && <p className="mt-1 text-muted">{about}</p>}
      </div>
      <div className="min-w-0 grow basis-80 lg:max-w-xl">{children}</div>
    </section>
  )
}

interface EmptyStateProps {
  icon: LucideIcon
  title: string
  action?: ReactNode
  children: ReactNode
}

export function EmptyState({ icon: Icon, title, action, children }: EmptyStateProps) {
  return (
    <div className="flex flex-col items-center gap-1 rounded-lg border border-dashed border-edge px-6 py-12 text-center">
      <Icon className="mb-2 size-6 text-muted" />
      <p className="text-sm font-semibold">{title}</p>
      <p className="max-w-md text-balance text-muted wrap-anywhere">{children}</p>
      {action && <div className="mt-3 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  )
}

export const NotFound = ({ what }: { what: string }) => (
  <PageLayout title="Not found">
    <EmptyState icon={SearchX} title={`There is no such ${what}`}>
      It may have been deleted, or you may not have access to it. Choose a page from the menu.
    </EmptyState>
  </PageLayout>
)

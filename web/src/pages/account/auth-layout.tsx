import { Link, useLocation } from '@tanstack/react-router'
import type { ReactNode } from 'react'
import { graphql } from '../../api/graphql.ts'
import { TextField } from '../../ui/forms/fields.tsx'
import { useTitle } from '../../ui/layout/page.tsx'

export const SERVER_INFO = graphql('query ServerInfo { serverInfo { needsSetUp signUpOpen mailEnabled } }')

/** A link's token is in the fragment, which no server or proxy logs. */
export const useLinkToken = () => useLocation({ select: ({ hash }) => hash })

export const SignInLink = ({ reloadDocument = false }) => (
  <Link to="/sign-in" reloadDocument={reloadDocument} className="link">
    Sign in
  </Link>
)

export const CurrentPassword = (field: { name: string; label: string }) => (
  <TextField {...field} type="password" autoComplete="current-password" required />
)

export const EmailField = ({ value }: { value?: string | undefined }) => (
  <TextField
    name="email"
    label="E-mail address"
    type="email"
    autoComplete="username"
    required
    defaultValue={value}
    readOnly={value !== undefined}
  />
)

interface AuthLayoutProps {
  title: string
  about?: ReactNode
  footer?: ReactNode
  children?: ReactNode
}

/** The frame of every page that is seen before signing in. */
export function AuthLayout({ title, about, footer, children }: AuthLayoutProps) {
  useTitle(title)
  return (
    <main className="flex min-h-dvh flex-col items-center gap-6 bg-sunken px-4 pt-[14vh] pb-8">
      <div className="flex items-center gap-2.5 text-lg font-semibold tracking-tight">
        <img src="/logo.svg" alt="" className="size-8" /> Brok's Forge
      </div>
      <div className="card flex w-full max-w-sm flex-col gap-5 p-6 shadow-xs">
        <div>
          <h1 className="text-lg font-semibold tracking-tight wrap-anywhere">{title}</h1>
          {about && <p className="mt-1 text-pretty text-muted wrap-anywhere">{about}</p>}
        </div>
        {children}
      </div>
      <div className="flex gap-6">{footer}</div>
    </main>
  )
}

// The pages behind the links that are mailed.
import { Link } from '@tanstack/react-router'
import { useState, type ReactNode } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type Schema } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { NewPassword } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { Code } from '../../ui/display/text.tsx'
import { AuthLayout, EmailField, SERVER_INFO, SignInLink, useLinkToken } from './auth-layout.tsx'

const REQUEST_RESET = graphql('mutation RequestReset($email: String!) { requestPasswordReset(email: $email) }')
const RESET = graphql(
  'mutation ResetPassword($token: String!, $password: String!) { resetPassword(token: $token, password: $password) }',
)
const VERIFY = graphql('mutation VerifyEmail($token: String!) { verifyEmail(token: $token) }')
const IS_OPEN = graphql(
  'query IsLinkOpen($purpose: AccountLinkPurpose!, $token: String!) { isAccountLinkOpen(purpose: $purpose, token: $token) }',
)

const toSignIn = <SignInLink reloadDocument />

export function ForgotPasswordPage() {
  const [isSent, setSent] = useState(false)
  if (useApiQuery(SERVER_INFO, {}).data?.serverInfo.mailEnabled === false) {
    return (
      <AuthLayout
        title="Reset your password"
        about={
          <>
            This server sends no mail. Ask its operator to run <Code>forge reset-link</Code> with your address, and to
            pass you the link.
          </>
        }
        footer={toSignIn}
      />
    )
  }
  if (isSent)
    return (
      <AuthLayout
        title="Check your mail"
        about="If that address has an account, a link to reset its password is on its way."
        footer={toSignIn}
      />
    )
  return (
    <AuthLayout title="Reset your password" about="Forge mails you a link." footer={toSignIn}>
      <ActionForm
        submit="Send the link"
        full
        action={(values) => mutate(REQUEST_RESET, { email: values.required('email') }).then(() => setSent(true))}
      >
        <EmailField />
      </ActionForm>
    </AuthLayout>
  )
}

interface OpenLinkProps {
  purpose: Schema<'AccountLinkPurpose'>
  /** Leads to where a new link is asked for. */
  renewal: ReactNode
  children: ReactNode
}

/** Shows its form only for a link that would work. */
function IfLinkIsOpen({ purpose, renewal, children }: OpenLinkProps) {
  return (
    <QueryBoundary read={useApiQuery(IS_OPEN, { purpose, token: useLinkToken() })}>
      {({ isAccountLinkOpen }) =>
        isAccountLinkOpen ? (
          children
        ) : (
          <AuthLayout
            title="This link no longer works"
            about="It was used, has expired, or a newer one has replaced it."
            footer={
              <>
                {renewal}
                {toSignIn}
              </>
            }
          />
        )
      }
    </QueryBoundary>
  )
}

export function ResetPasswordPage() {
  const token = useLinkToken()
  const [usedToken, setUsedToken] = useState<string>()
  if (usedToken === token)
    return <AuthLayout title="Your password is changed" about="Every earlier sign-in has ended." footer={toSignIn} />
  const reset = (values: FormValues) => mutate(RESET, { token, password: values.raw('password') }, { quiet: true })
  return (
    <IfLinkIsOpen
      purpose="RESET_PASSWORD"
      renewal={
        <Link to="/forgot-password" className="link">
          Get a new link
        </Link>
      }
    >
      <AuthLayout title="Choose a new password">
        <ActionForm submit="Change password" full action={(values) => reset(values).then(() => setUsedToken(token))}>
          <NewPassword label="New password" />
        </ActionForm>
      </AuthLayout>
    </IfLinkIsOpen>
  )
}

/** It takes a click, because mail scanners open links. */
export function VerifyEmailPage() {
  const token = useLinkToken()
  const [isDone, setDone] = useState(false)
  if (isDone)
    return (
      <AuthLayout
        title="Your address is verified"
        footer={
          <Link to="/" className="link">
            Go to Forge
          </Link>
        }
      />
    )
  return (
    <IfLinkIsOpen
      purpose="VERIFY_EMAIL"
      renewal={
        <Link to="/account" className="link">
          Get a new link
        </Link>
      }
    >
      <AuthLayout title="Verify your address">
        <ActionForm
          submit="Verify"
          full
          action={() => mutate(VERIFY, { token }, { quiet: true }).then(() => setDone(true))}
        />
      </AuthLayout>
    </IfLinkIsOpen>
  )
}

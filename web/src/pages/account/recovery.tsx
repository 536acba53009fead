// The pages behind the links that are mailed.
import { Link } from '@tanstack/react-router'
import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { NewPassword } from '../../ui/forms/fields.tsx'
import { Form } from '../../ui/forms/form.tsx'
import { Code } from '../../ui/text.tsx'
import { Door, EmailField, SERVER_INFO, SignInLink, useLinkToken } from './door.tsx'

const REQUEST_RESET = graphql('mutation RequestReset($email: String!) { requestPasswordReset(email: $email) }')
const RESET = graphql(
  'mutation ResetPassword($token: String!, $password: String!) { resetPassword(token: $token, password: $password) }',
)
const VERIFY = graphql('mutation VerifyEmail($token: String!) { verifyEmail(token: $token) }')

const toSignIn = <SignInLink reloadDocument />

export function ForgotPasswordPage() {
  const [isSent, setSent] = useState(false)
  if (useRead(SERVER_INFO, {}).data?.serverInfo.mailEnabled === false) {
    return (
      <Door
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
      <Door
        title="Check your mail"
        about="If that address has an account, a link to reset its password is on its way."
        footer={toSignIn}
      />
    )
  return (
    <Door title="Reset your password" about="Forge mails you a link." footer={toSignIn}>
      <Form
        submit="Send the link"
        full
        action={(values) => mutate(REQUEST_RESET, { email: values.required('email') }).then(() => setSent(true))}
      >
        <EmailField />
      </Form>
    </Door>
  )
}

export function ResetPasswordPage() {
  const token = useLinkToken()
  const [isDone, setDone] = useState(false)
  if (isDone)
    return <Door title="Your password is changed" about="Every earlier sign-in has ended." footer={toSignIn} />
  return (
    <Door title="Choose a new password">
      <Form
        submit="Change password"
        full
        action={(values) => mutate(RESET, { token, password: values.raw('password') }).then(() => setDone(true))}
      >
        <NewPassword label="New password" />
      </Form>
    </Door>
  )
}

/** It takes a click, because mail scanners open links. */
export function VerifyEmailPage() {
  const token = useLinkToken()
  const [isDone, setDone] = useState(false)
  if (isDone)
    return (
      <Door
        title="Your address is verified"
        footer={
          <Link to="/" className="link">
            Go to Forge
          </Link>
        }
      />
    )
  return (
    <Door title="Verify your address">
      <Form submit="Verify" full action={() => mutate(VERIFY, { token }).then(() => setDone(true))} />
    </Door>
  )
}

import { Link } from '@tanstack/react-router'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { reloadAppAt, reloadNotice } from '../../api/session.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { ActionForm } from '../../ui/forms/form.tsx'
import { Code } from '../../ui/display/text.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { AuthLayout, CurrentPassword, EmailField, SERVER_INFO } from './auth-layout.tsx'

export const SIGN_IN = graphql(
  'mutation SignIn($email: String!, $password: String!) { signIn(email: $email, password: $password) { expiresAt } }',
)

export function SignInForm({ email, onDone }: { email?: string; onDone(): void }) {
  const signIn = (values: FormValues) =>
    mutate(SIGN_IN, { email: values.required('email'), password: values.raw('password') }, { quiet: true })
  return (
    <ActionForm submit="Sign in" full action={(values) => signIn(values).then(onDone)}>
      <EmailField value={email} />
      <CurrentPassword name="password" label="Password" />
    </ActionForm>
  )
}

export function SignInPage() {
  const [{ next }] = useUrlState()
  const server = useApiQuery(SERVER_INFO, {}).data?.serverInfo
  if (server?.needsSetUp) {
    return (
      <AuthLayout
        title="Forge is not set up yet"
        about={
          <>
            Open the set-up link that <Code>forge serve</Code> printed when it started. Whoever opens it becomes the
            administrator.
          </>
        }
      />
    )
  }
  return (
    <AuthLayout
      title="Sign in"
      about={reloadNotice}
      footer={
        <>
          <Link to="/forgot-password" className="link">
            Forgot your password?
          </Link>
          {server?.signUpOpen && (
            <Link to="/sign-up" className="link">
              Create an account
            </Link>
          )}
        </>
      }
    >
      <SignInForm onDone={() => reloadAppAt(next)} />
    </AuthLayout>
  )
}

import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { reloadAppAt } from '../../api/session.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { NewPassword, TextField } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { AuthLayout, EmailField, SERVER_INFO, SignInLink, useLinkToken } from './auth-layout.tsx'

const SET_UP = graphql('mutation SetUp($input: CompleteSetUpInput!) { completeSetUp(input: $input) { expiresAt } }')
export const REGISTER = graphql('mutation Register($input: RegisterInput!) { register(input: $input) { expiresAt } }')

const readPerson = (values: FormValues) => ({
  name: values.required('name'),
  email: values.required('email'),
  password: values.raw('password'),
})

interface Props {
  email?: string
  create(person: ReturnType<typeof readPerson>): Promise<unknown>
}

export const NewAccountForm = ({ email, create }: Props) => (
  <ActionForm submit="Create account" full action={(values) => create(readPerson(values)).then(() => reloadAppAt())}>
    <TextField name="name" label="Your name" autoComplete="name" required />
    <EmailField value={email} />
    <NewPassword />
  </ActionForm>
)

export function SetUpPage() {
  const token = useLinkToken()
  if (useApiQuery(SERVER_INFO, {}).data?.serverInfo.needsSetUp === false) {
    return (
      <AuthLayout title="Forge is already set up" about="The set-up link works only once." footer={<SignInLink />} />
    )
  }
  return (
    <AuthLayout
      title="Set up Forge"
      about="This account administers the server, and owns whatever the command line has made here so far."
    >
      <NewAccountForm create={(person) => mutate(SET_UP, { input: { ...person, token } }, { quiet: true })} />
    </AuthLayout>
  )
}

export function SignUpPage() {
  if (useApiQuery(SERVER_INFO, {}).data?.serverInfo.signUpOpen === false) {
    return (
      <AuthLayout
        title="This Forge is by invitation"
        about="Ask an administrator of your team to invite you."
        footer={<SignInLink />}
      />
    )
  }
  return (
    <AuthLayout title="Create an account" footer={<SignInLink />}>
      <NewAccountForm create={(input) => mutate(REGISTER, { input }, { quiet: true })} />
    </AuthLayout>
  )
}

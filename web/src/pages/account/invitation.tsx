import { Link } from '@tanstack/react-router'
import { useEffect, useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { getAccessToken, reloadAppAt } from '../../api/session.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Notice } from '../../ui/display/status.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { AuthLayout, SignInLink, useLinkToken } from './auth-layout.tsx'
import { SignInForm } from './sign-in.tsx'
import { NewAccountForm, REGISTER } from './sign-up.tsx'

const INVITATION = graphql(`
  query Invitation($token: String!, $isSignedIn: Boolean!) {
    invitation(token: $token) {
      email
      role
      organizationName
      hasAccount
    }
    me @include(if: $isSignedIn) {
      email
    }
  }
`)

const ACCEPT = graphql('mutation AcceptInvitation($token: String!) { acceptInvitation(token: $token) { id } }')
const SIGN_OUT = graphql('mutation SwitchAccount { signOut }')

const SwitchAccount = ({ from, to }: { from: string | null; to: string }) => (
  <>
    <ActionForm
      submit="Sign out and switch"
      full
      action={() => mutate(SIGN_OUT, {}, { quiet: true }).then(reloadInvitation)}
    >
      <Notice tone="warn">
        This invitation is for {to}, and you are signed in as {from}. Only the invited address can accept it.
      </Notice>
    </ActionForm>
    <Link to="/" className="link self-center">
      Stay signed in
    </Link>
  </>
)

/** `reloadAppAt` would not load an address again that has a fragment. */
function reloadInvitation() {
  sessionStorage.clear()
  location.reload()
}

const checkSignedIn = () => getAccessToken().then(Boolean, () => false)

export function InvitationPage() {
  const token = useLinkToken()
  const [isSignedIn, setSignedIn] = useState<boolean>()
  useEffect(() => void checkSignedIn().then(setSignedIn), [])
  return (
    <QueryBoundary
      read={useApiQuery(INVITATION, { token, isSignedIn: isSignedIn ?? false }, { pause: isSignedIn === undefined })}
    >
      {({ invitation, me }) => {
        if (!invitation) {
          return (
            <AuthLayout
              title="This invitation is no longer open"
              about="It was used, withdrawn or has expired. Ask for a new one."
              footer={<SignInLink />}
            />
          )
        }
        const { email, role, organizationName, hasAccount } = invitation
        return (
          <AuthLayout
            title={`Join ${organizationName}`}
            about={`You are invited as ${/^[AO]/.test(role) ? 'an' : 'a'} ${role.toLowerCase()}.`}
          >
            {me?.email === email ? (
              <ActionForm
                submit="Accept the invitation"
                full
                action={() => mutate(ACCEPT, { token }, { quiet: true }).then(() => reloadAppAt('/projects'))}
              />
            ) : me ? (
              <SwitchAccount from={me.email} to={email} />
            ) : hasAccount ? (
              <SignInForm email={email} onDone={reloadInvitation} />
            ) : (
              <NewAccountForm
                email={email}
                create={(person) => mutate(REGISTER, { input: { ...person, invitationToken: token } }, { quiet: true })}
              />
            )}
          </AuthLayout>
        )
      }}
    </QueryBoundary>
  )
}

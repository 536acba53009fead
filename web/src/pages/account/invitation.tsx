import { useEffect, useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { accessToken, restartAt } from '../../api/session.ts'
import { useRead } from '../../api/use-read.ts'
import { Form } from '../../ui/forms/form.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Door, SignInLink, useLinkToken } from './door.tsx'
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

export function InvitationPage() {
  const token = useLinkToken()
  const [isSignedIn, setSignedIn] = useState<boolean>()
  useEffect(
    () =>
      void accessToken()
        .then(Boolean, () => false)
        .then(setSignedIn),
    [],
  )
  return (
    <Loaded read={useRead(INVITATION, { token, isSignedIn: isSignedIn ?? false }, { pause: isSignedIn === undefined })}>
      {({ invitation, me }) => {
        if (!invitation) {
          return (
            <Door
              title="This invitation is no longer open"
              about="It was used, withdrawn or has expired. Ask for a new one."
              footer={<SignInLink />}
            />
          )
        }
        const { email, role, organizationName, hasAccount } = invitation
        return (
          <Door
            title={`Join ${organizationName}`}
            about={`You are invited as ${/^[AO]/.test(role) ? 'an' : 'a'} ${role.toLowerCase()}.`}
          >
            {me?.email === email ? (
              <Form
                submit="Accept the invitation"
                full
                action={() => mutate(ACCEPT, { token }, { quiet: true }).then(() => restartAt('/projects'))}
              />
            ) : hasAccount ? (
              <SignInForm email={email} onDone={() => location.reload()} />
            ) : (
              <NewAccountForm
                email={email}
                create={(person) => mutate(REGISTER, { input: { ...person, invitationToken: token } }, { quiet: true })}
              />
            )}
          </Door>
        )
      }}
    </Loaded>
  )
}

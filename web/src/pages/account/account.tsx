import { useState, type ReactNode } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { redirectToSignIn } from '../../api/session.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { ActionButton } from '../../ui/controls/button.tsx'
import { ConflictNotice } from '../../ui/forms/conflict.tsx'
import { NewPassword, TextField } from '../../ui/forms/fields.tsx'
import { ActionForm } from '../../ui/forms/form.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { PageLayout, SettingsPanel } from '../../ui/layout/page.tsx'
import { StatusLabel, Tag, type StatusDisplay } from '../../ui/display/status.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { toast } from '../../ui/overlays/toast.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { CurrentPassword } from './auth-layout.tsx'
import { SIGN_IN } from './sign-in.tsx'

const ACCOUNT = graphql(`
  query Account($after: String) {
    serverInfo {
      mailEnabled
    }
    me {
      name
      email
      emailVerified
      signIns(after: $after) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          userAgent
          address
          lastUsedAt
          isCurrent
        }
      }
    }
  }
`)

const UPDATE = graphql(
  'mutation UpdateUser($name: String!, $was: String!) { updateUser(input: { name: $name, previousName: $was }) { name } }',
)
const SEND_VERIFICATION = graphql('mutation SendVerification { sendVerificationEmail }')
const SEND_CODE = graphql('mutation SendCode { requestPasswordChangeCode }')
const CHANGE_PASSWORD = graphql(
  'mutation ChangePassword($input: ChangePasswordInput!) { changePassword(input: $input) }',
)
const END = graphql('mutation EndSignIn($id: ID!) { endSignIn(id: $id) }')

const VERIFIED: StatusDisplay = { tone: 'good', word: 'Verified' }
const UNVERIFIED: StatusDisplay = { tone: 'unknown', word: 'Not verified' }

type Me = NonNullable<ResultOf<typeof ACCOUNT>['me']>

// In this order, because each browser also names those after it.
const BROWSERS = { Edg: 'Edge', Firefox: 'Firefox', Chrome: 'Chrome', Safari: 'Safari' }
const SYSTEMS = { iPhone: 'iOS', iPad: 'iPadOS', Android: 'Android', Windows: 'Windows', Mac: 'macOS', Linux: 'Linux' }

function describeDevice(userAgent: string | null) {
  const named = (names: Record<string, string>) =>
    Object.entries(names).find(([mark]) => userAgent?.includes(mark))?.[1]
  return [named(BROWSERS), named(SYSTEMS)].filter(Boolean).join(' on ') || userAgent || 'Unknown'
}

const SignIns = ({ signIns }: Pick<Me, 'signIns'>) => (
  <div className="flex flex-col gap-2">
    <PagedTable
      label="Sign-ins"
      list={signIns}
      columns={[
        { title: 'Device', fit: 'text', cell: ({ userAgent }) => describeDevice(userAgent) },
        { title: 'Address', cell: ({ address }) => address },
        { title: 'Last used', cell: ({ lastUsedAt }) => <RelativeTime at={lastUsedAt} /> },
        {
          title: 'Actions',
          fit: 'actions',
          cell: ({ id, isCurrent }) =>
            isCurrent ? (
              <Tag accent>This one</Tag>
            ) : (
              <ActionButton look="quiet" small action={() => mutate(END, { id })} done="That sign-in has ended.">
                End
              </ActionButton>
            ),
        },
      ]}
    />
  </div>
)

function NameForm({ name, children }: { name: string; children: ReactNode }) {
  // The name that the field was filled from. A later read must not make a stale form look fresh.
  const [was, setWas] = useState(name)
  const [isRefused, setRefused] = useState(false)
  async function save(values: FormValues) {
    const saved = await mutate(UPDATE, { name: values.required('name'), was }).catch((error: unknown) => {
      setRefused(true)
      throw error
    })
    setWas(saved.updateUser.name)
    setRefused(false)
    toast('Saved.')
  }
  return (
    <ActionForm submit="Save" action={save}>
      <TextField name="name" label="Name" required defaultValue={name} />
      {children}
      {isRefused && name !== was && (
        <ConflictNotice choices={{ 'Keep mine': () => setWas(name) }}>
          Your name was changed to {name} since you opened this.
        </ConflictNotice>
      )}
    </ActionForm>
  )
}

function PasswordForm({ email, needsCode }: { email: string; needsCode: boolean }) {
  const [changes, setChanges] = useState(0)
  async function change(values: FormValues) {
    const password = values.raw('newPassword')
    const input = { currentPassword: values.raw('currentPassword'), newPassword: password, code: values.text('code') }
    await mutate(CHANGE_PASSWORD, { input }, { quiet: true })
    // That has ended this sign-in with all the others.
    await mutate(SIGN_IN, { email, password }).then(
      () => toast('Your password is changed, and every other device is signed out.'),
      () => redirectToSignIn('Your password is changed. Sign in with the new one.'),
    )
    setChanges(changes + 1)
  }
  return (
    <ActionForm key={changes} submit="Change password" action={change}>
      <CurrentPassword name="currentPassword" label="Current password" />
      <NewPassword name="newPassword" label="New password" />
      {needsCode && (
        <div className="flex flex-wrap items-end gap-2">
          <TextField name="code" label="Code from your mail" autoComplete="one-time-code" required />
          <ActionButton action={() => mutate(SEND_CODE, {})} done="A code is on its way.">
            Mail me a code
          </ActionButton>
        </div>
      )}
    </ActionForm>
  )
}

export function AccountPage() {
  const [{ after }] = useUrlState()
  return (
    <PageLayout title="Your account">
      <QueryBoundary read={usePageQuery(ACCOUNT, { after })}>
        {({ me, serverInfo: { mailEnabled } }) =>
          me && (
            <>
              <SettingsPanel title="Details" about="Your name appears beside what you change.">
                <NameForm name={me.name}>
                  <p className="flex flex-wrap items-center gap-3">
                    {me.email}
                    <StatusLabel {...(me.emailVerified ? VERIFIED : UNVERIFIED)} />
                    {!me.emailVerified && mailEnabled && (
                      <ActionButton small action={() => mutate(SEND_VERIFICATION, {})} done="A link is on its way.">
                        Send a link
                      </ActionButton>
                    )}
                  </p>
                </NameForm>
              </SettingsPanel>
              <SettingsPanel title="Password" about="Changing it signs you out on every other device.">
                <PasswordForm email={me.email ?? ''} needsCode={mailEnabled} />
              </SettingsPanel>
              <SettingsPanel title="Sign-ins" about="End any that you do not recognize.">
                <SignIns signIns={me.signIns} />
              </SettingsPanel>
            </>
          )
        }
      </QueryBoundary>
    </PageLayout>
  )
}

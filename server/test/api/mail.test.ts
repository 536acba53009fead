import { afterAll, beforeEach, expect, test } from 'vitest'
import { readConfig } from '../../src/platform/config.ts'
import { browserOf } from '../support/cookie-client.ts'
import { codeOf, invite, newAddress, PASSWORD, tokenIn, useForge } from '../support/forge.ts'
import { startMailServer } from '../support/mail-server.ts'

const smtp = await startMailServer()
afterAll(smtp.close)
beforeEach(() => void (smtp.isRefusing = false))

const forge = useForge({
  worker: 'none',
  env: {
    ...smtp.env,
    FORGE_PUBLIC_URL: 'https://forge.example.com',
    FORGE_OPEN_SIGN_UP: 'true',
    FORGE_LOG_LEVEL: 'silent',
  },
})

async function mailsTo(address) {
  await forge.server.services.mailer.drain()
  return smtp.inbox.filter(({ to }) => to.text === address)
}
const lastMail = async (address) => (await mailsTo(address)).at(-1).text
const expireTokens = () => forge.server.services.prisma.accountToken.updateMany({ data: { expiresAt: new Date(0) } })
const requestReset = (email) => forge.as().raw(`mutation { requestPasswordReset(email: "${email}") }`)
const reset = (token, password = 'a second long password') =>
  forge.as().raw(`mutation { resetPassword(token: "${token}", password: "${password}") }`)

const isOpen = (token, purpose = 'RESET_PASSWORD') =>
  forge.as().run(`{ isAccountLinkOpen(purpose: ${purpose}, token: "${token}") }`)

test('mail needs a sender', () => {
  expect(() => readConfig({ FORGE_SMTP_URL: 'smtp://127.0.0.1' })).toThrow(/FORGE_MAIL_FROM/)
})

test('a mailed invitation is not shown to the inviter, and proves the address', async () => {
  const [team, email] = [await forge.tenant(), newAddress()]
  expect((await invite(team, team.organization, email)).link).toBeNull()
  const [mail] = await mailsTo(email)
  expect([mail.from.value[0].address, mail.text]).toEqual([
    'forge@example.com',
    expect.stringContaining('https://forge.example.com/invitation#'),
  ])
  const { user } = await browserOf(forge.server).register({ email, invitationToken: tokenIn(mail.text) })
  expect([user.emailVerified, (await mailsTo(email)).length]).toEqual([true, 1])
})

test('when the mail server refuses, the inviter gets the link, which proves nothing', async () => {
  const [team, email] = [await forge.tenant(), newAddress()]
  smtp.isRefusing = true
  const { link } = await invite(team, team.organization, email)
  const { user, accessToken } = await browserOf(forge.server).register({ email, invitationToken: tokenIn(link) })
  expect(user.emailVerified).toBe(false)
  expect(codeOf(await forge.as(accessToken).raw('mutation { sendVerificationEmail }'))).toBe('UNAVAILABLE')
  expect((await requestReset(email)).data).toEqual({ requestPasswordReset: true })
  expect(await mailsTo(email)).toEqual([])
})

test('the newest verification link works, once, and for nothing else', async () => {
  const email = newAddress()
  const api = forge.as((await browserOf(forge.server).register({ email })).accessToken)
  const first = tokenIn(await lastMail(email))
  await api.run('mutation { sendVerificationEmail }')
  const second = tokenIn(await lastMail(email))
  const verify = async (token) => codeOf(await forge.as().raw(`mutation { verifyEmail(token: "${token}") }`))
  expect(codeOf(await reset(second))).toBe('BAD_INPUT')
  expect([await verify(first), await verify(second), await verify(second)]).toEqual([
    'BAD_INPUT',
    undefined,
    'BAD_INPUT',
  ])
  expect(await api.run('{ me { emailVerified } }')).toEqual({ emailVerified: true })
})

test('a reset answers alike for any address, works once and ends every sign-in', async () => {
  const [person, unknown] = [await forge.person(), newAddress()]
  expect(await requestReset(person.email)).toEqual(await requestReset(unknown))
  expect(await mailsTo(unknown)).toEqual([])
  const token = tokenIn(await lastMail(person.email))
  expect(codeOf(await reset(token, 'short'))).toBe('BAD_INPUT')
  expect([await isOpen(token), await isOpen(token, 'VERIFY_EMAIL')]).toEqual([true, false])
  expect((await Promise.all([reset(token), reset(token)])).map(codeOf).sort()).toEqual(['BAD_INPUT', undefined])
  expect(await isOpen(token)).toBe(false)
  expect(codeOf(await person.raw('{ me { id } }'))).toBe('UNAUTHENTICATED')
  expect((await browserOf(forge.server).signIn(person.email, 'a second long password')).user.id).toBe(person.userId)
})

test('a reset link expires, and an inbox cannot be flooded', async () => {
  const { email } = await forge.person()
  const codes = []
  for (let i = 0; i < 6; i++) codes.push(codeOf(await requestReset(email)))
  expect([codes.filter(Boolean), (await mailsTo(email)).length]).toEqual([['RATE_LIMITED'], 5])
  await expireTokens()
  for (const { text } of await mailsTo(email)) expect(await isOpen(tokenIn(text))).toBe(false)
  for (const { text } of await mailsTo(email)) expect(codeOf(await reset(tokenIn(text)))).toBe('BAD_INPUT')
})

test("a password change needs the holder's own mailed code", async () => {
  const [person, other] = [await forge.person(), await forge.person()]
  async function codeFor(who) {
    await who.run('mutation { requestPasswordChangeCode }')
    return /^\d{6}$/m.exec(await lastMail(who.email))[0]
  }
  const change = (code) =>
    person.run('mutation ($input: ChangePasswordInput!) { changePassword(input: $input) }', {
      input: { currentPassword: PASSWORD, newPassword: 'a second long password', code },
    })
  const stale = await codeFor(person)
  await expireTokens()
  for (const code of [null, stale, await codeFor(other)])
    await expect(change(code)).rejects.toMatchObject({ fields: [{ path: 'code' }] })
  expect(await change(await codeFor(person))).toBe(true)
  expect(codeOf(await person.raw('{ me { id } }'))).toBe('UNAUTHENTICATED')
})

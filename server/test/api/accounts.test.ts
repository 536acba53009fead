import { decodeJwt, SignJWT, UnsecuredJWT } from 'jose'
import { describe, expect, onTestFinished, test } from 'vitest'
import { createSetUpLink } from '../../src/access/accounts/accounts.ts'
import { browserOf } from '../support/cookie-client.ts'
import { codeOf, newAddress, PASSWORD, tokenIn, useForge } from '../support/forge.ts'

const forge = useForge({ worker: 'none', env: { FORGE_TRUSTED_PROXIES: '127.0.0.1' } })

const db = () => forge.server.services.prisma
const isSignedIn = async ({ accessToken }) => !(await forge.as(accessToken).raw('{ me { id } }')).errors
const failure = (promise) =>
  promise.then(
    () => ({}),
    (error) => error,
  )

async function signedInBrowser(headers?) {
  const { email, userId } = await forge.person()
  const browser = browserOf(forge.server, headers)
  return { email, userId: userId.slice(5), browser, session: await browser.signIn(email) }
}

test("the set-up link makes one person the machine's owner, once", async () => {
  const { organization } = await forge.tenant()
  const needsSetUp = async () => (await forge.as().run('{ serverInfo { needsSetUp } }')).needsSetUp
  const link = await createSetUpLink(forge.server.services, 'http://forge')
  expect([await needsSetUp(), await createSetUpLink((await forge.sibling()).server.services, 'http://forge')]).toEqual([
    true,
    link,
  ])
  const setUp = (input) => browserOf(forge.server).setUp({ token: tokenIn(link), email: newAddress(), ...input })
  await expect(setUp({ token: 'guess' })).rejects.toMatchObject({ code: 'BAD_INPUT' })
  await expect(setUp({ password: 'elevenchars' })).rejects.toMatchObject({ fields: [{ path: 'password' }] })

  const results = await Promise.allSettled([setUp(), setUp()])
  expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['CONFLICT'])
  const { accessToken, user } = results.find(({ value }) => value).value
  expect(user).toMatchObject({ id: (await forge.owner.run('{ viewer { id } }')).id, isPlatformAdmin: true })
  expect(await forge.as(accessToken).node(organization)).toEqual({ id: organization })
  expect([await needsSetUp(), await createSetUpLink(forge.server.services, 'http://forge')]).toEqual([false, null])
})

test('sign-up is closed unless the operator opens it, and gives no rights', async () => {
  const email = newAddress()
  await expect(browserOf(forge.server).register({ email })).rejects.toMatchObject({ code: 'FORBIDDEN' })
  const browser = browserOf((await forge.sibling({ FORGE_OPEN_SIGN_UP: 'true' })).server)
  const { accessToken, user } = await browser.register({ email: ` ${email.toUpperCase()} ` })
  expect(user).toMatchObject({ email, isPlatformAdmin: false, emailVerified: false })
  expect(await forge.as(accessToken).run('{ organizations { totalCount } }')).toEqual({ totalCount: 0 })
  expect(await forge.as(accessToken).run('mutation { updateUser(input: { name: "Renamed" }) { name } }')).toEqual({
    name: 'Renamed',
  })
  const rename = () =>
    forge.as(accessToken).run('mutation { updateUser(input: { name: "Next", previousName: "Renamed" }) { name } }')
  expect(await rename()).toEqual({ name: 'Next' })
  await expect(rename()).rejects.toMatchObject({ code: 'CONFLICT' })
  await expect(browser.register({ email })).rejects.toMatchObject({ code: 'CONFLICT' })
  expect((await db().user.findUnique({ where: { email } })).passwordHash).toMatch(/^\$argon2id\$/)
})

test('a wrong password and an unknown address get the same answer', async () => {
  const { email, browser } = await signedInBrowser()
  const [known, unknown] = [await failure(browser.signIn(email, 'wrong')), await failure(browser.signIn(newAddress()))]
  expect([known.code, known.message]).toEqual(['BAD_INPUT', unknown.message])
})

test('an access token lasts 15 minutes, and only one that this server signed counts', async () => {
  const { session, browser } = await signedInBrowser()
  const claims = decodeJwt(session.accessToken)
  expect([claims.exp - claims.iat, new Date(session.expiresAt).getTime()]).toEqual([900, claims.exp * 1000])
  const sign = (changes, key = forge.server.services.signingKey, alg = 'HS256') =>
    new SignJWT({ ...claims, ...changes }).setProtectedHeader({ alg }).sign(key)
  expect(await isSignedIn({ accessToken: await sign({}) })).toBe(true)
  const expired = await sign({ exp: claims.iat - 1 })
  for (const token of [
    expired,
    await sign({}, Buffer.alloc(32)),
    await sign({}, undefined, 'HS512'),
    new UnsecuredJWT(claims).encode(),
    '..',
  ])
    expect(codeOf(await forge.as(token).raw('{ me { id } }'))).toBe('UNAUTHENTICATED')
  expect(await isSignedIn(await browser.refresh({ authorization: `Bearer ${expired}` }))).toBe(true)
})

describe('the refresh cookie', () => {
  test('is hidden from scripts and other sites, rotates, and is stored as a hash', async () => {
    const { browser } = await signedInBrowser()
    expect(browser.setCookie).toMatch(
      /^forge_refresh=[\w-]{43}; Max-Age=259\d{4}; Path=\/graphql; HttpOnly; SameSite=Strict$/,
    )
    const first = browser.cookie
    expect(await isSignedIn(await browser.refresh({ 'x-forwarded-proto': 'https' }))).toBe(true)
    expect(browser.setCookie).toContain('; Secure')
    expect(browser.cookie).not.toBe(first)
    expect(JSON.stringify(await db().refreshToken.findMany())).not.toContain(browser.cookie.split('=')[1])
  })

  test('is neither read nor set without the header, and authorizes nothing else', async () => {
    const { browser, email, session } = await signedInBrowser()
    const forged = { 'x-forge-client': '' }
    expect(await browser.refresh(forged)).toBeNull()
    await browser.run('mutation { signOut }', {}, forged)
    await browser.run(`mutation { signIn(email: "${email}", password: "${PASSWORD}") { expiresAt } }`, {}, forged)
    expect([browser.setCookie, await isSignedIn(session)]).toEqual(['', true])
    expect(codeOf(await browser.raw('{ me { id } }'))).toBe('UNAUTHENTICATED')
  })

  test('survives tabs that refresh at once, on different processes', async () => {
    const { browser } = await signedInBrowser()
    const { server } = await forge.sibling()
    const { cookie } = browser
    const tabs = [server, forge.server, server, forge.server].map((each) => Object.assign(browserOf(each), { cookie }))
    const sessions = await Promise.all(tabs.map((tab) => tab.refresh()))
    expect(await Promise.all(sessions.map(isSignedIn))).toEqual([true, true, true, true])
    expect(new Set(tabs.map((tab) => tab.cookie)).size).toBe(1)
    // A slow tab is given the newest cookie, not one that has been used since.
    await tabs[0].refresh()
    await browser.refresh()
    expect(browser.cookie).toBe(tabs[0].cookie)
  })

  test('ends its whole family when an old one comes back', async () => {
    const { browser, email, userId } = await signedInBrowser()
    const elsewhere = await browserOf(forge.server).signIn(email)
    const stolen = browser.cookie
    const session = await browser.refresh()
    const where = { signIn: { userId }, usedAt: { not: null } }
    await db().refreshToken.updateMany({ where, data: { usedAt: new Date(Date.now() - 60_000) } })
    expect(await browser.refresh({ cookie: stolen })).toBeNull()
    expect([await browser.refresh(), await isSignedIn(session), await isSignedIn(elsewhere)]).toEqual([
      null,
      false,
      true,
    ])
  })

  test('expires', async () => {
    const { browser, userId, session } = await signedInBrowser()
    await db().signIn.updateMany({ where: { userId }, data: { expiresAt: new Date(Date.now() - 1) } })
    expect([await browser.refresh(), await isSignedIn(session)]).toEqual([null, false])
  })
})

test('sign-ins are listed, and ending one or signing out works at once', async () => {
  const { browser, session, email } = await signedInBrowser({
    'user-agent': 'Laptop',
    'x-forwarded-for': '203.0.113.9',
  })
  const phone = await browserOf(forge.server, { 'user-agent': 'Phone' }).signIn(email)
  const api = forge.as(session.accessToken)
  const { signIns } = await api.run('{ me { signIns(first: 2) { nodes { id userAgent address isCurrent } } } }')
  expect(signIns.nodes).toMatchObject([
    { userAgent: 'Phone', address: '127.0.0.1', isCurrent: false },
    { userAgent: 'Laptop', address: '203.0.113.9', isCurrent: true },
  ])
  await api.run(`mutation { endSignIn(id: "${signIns.nodes[0].id}") }`)
  expect([await isSignedIn(phone), await isSignedIn(session)]).toEqual([false, true])
  const { cookie } = browser
  await browser.run('mutation { signOut }')
  expect(browser.setCookie).toContain('Max-Age=0')
  expect([await browser.refresh({ cookie }), await isSignedIn(session)]).toEqual([null, false])
})

test('without mail, a password changes with no code, and that ends every sign-in', async () => {
  const { browser, session, email } = await signedInBrowser()
  const change = (current) =>
    forge
      .as(session.accessToken)
      .run(
        `mutation { changePassword(input: { currentPassword: "${current}", newPassword: "a second long password" }) }`,
      )
  await expect(change('wrong')).rejects.toMatchObject({ code: 'BAD_INPUT', fields: [{ path: 'currentPassword' }] })
  await change(PASSWORD)
  expect([await browser.refresh(), await isSignedIn(session)]).toEqual([null, false])
  await expect(browser.signIn(email)).rejects.toMatchObject({ code: 'BAD_INPUT' })
  expect(await isSignedIn(await browser.signIn(email, 'a second long password'))).toBe(true)
})

describe('guessing', () => {
  const from = (address, server = forge.server) => browserOf(server, { 'x-forwarded-for': address })
  const tally = (errors, code) => errors.filter((error) => error.code === code).length

  test('is limited by account, across addresses and processes, until the window ends', async () => {
    const { email } = await forge.person()
    const servers = [forge.server, (await forge.sibling()).server]
    const errors = await Promise.all(
      Array.from({ length: 14 }, (_, i) => failure(from(`198.51.100.${i}`, servers[i % 2]).signIn(email, 'wrong'))),
    )
    expect([tally(errors, 'BAD_INPUT'), tally(errors, 'RATE_LIMITED')]).toEqual([10, 4])
    await expect(from('198.51.100.99').signIn(email)).rejects.toMatchObject({
      code: 'RATE_LIMITED',
      retryAfterSeconds: expect.any(Number),
    })
    await db().rateLimit.updateMany({ data: { expire: Date.now() - 1 } })
    expect(await isSignedIn(await from('198.51.100.99').signIn(email))).toBe(true)
  })

  const useUp = (limit, points) =>
    db().rateLimit.updateMany({ where: { key: { startsWith: `password by ${limit}:` } }, data: { points } })
  const codeOfSignIn = (browser, ...given) =>
    browser.signIn(...given).then(
      () => 'IN',
      ({ code }) => code,
    )

  test('by others does not lock out a browser that has signed in before, and that gives them no more guesses', async () => {
    onTestFinished(() => db().rateLimit.deleteMany())
    const [{ email }, other] = [await forge.person(), await forge.person()]
    const [own, stranger] = [from('198.51.100.200'), from('198.51.100.200')]
    await own.signIn(email)
    await own.signIn(other.email)
    await own.run('mutation { signOut }')
    await stranger.signIn(other.email)
    await Promise.all(Array.from({ length: 10 }, () => failure(stranger.signIn(email, 'wrong'))))
    expect([await codeOfSignIn(own, email), await codeOfSignIn(stranger, email)]).toEqual(['IN', 'RATE_LIMITED'])
    await useUp('address', 50)
    expect(await codeOfSignIn(own, email)).toBe('IN')

    const altered = Object.assign(from('198.51.100.201'), { browserCookie: own.browserCookie.replaceAll('.', '0.') })
    expect(await codeOfSignIn(altered, email)).toBe('RATE_LIMITED')
    expect(await codeOfSignIn(own, email, 'wrong')).toBe('BAD_INPUT')
    await useUp('browser', 10)
    expect(await codeOfSignIn(own, email)).toBe('RATE_LIMITED')
  })

  test('a sign-in makes one known browser, which a new password forgets unless it set that password', async () => {
    onTestFinished(() => db().rateLimit.deleteMany())
    const { email } = await forge.person()
    const [own, earlier] = [from('198.51.100.202'), from('198.51.100.203')]
    await earlier.signIn(email)
    const { browserCookie } = earlier
    await Object.assign(earlier, { browserCookie: '' }).refresh()
    expect(earlier.browserCookie).toBe(browserCookie)

    const { accessToken } = await own.signIn(email)
    const next = 'another long password'
    const change = `mutation { changePassword(input: { currentPassword: "${PASSWORD}", newPassword: "${next}" }) }`
    await own.run(change, {}, { authorization: `Bearer ${accessToken}` })
    await failure(from('198.51.100.204').signIn(email, 'wrong'))
    await useUp('account', 10)
    expect([await codeOfSignIn(own, email, next), await codeOfSignIn(earlier, email, next)]).toEqual([
      'IN',
      'RATE_LIMITED',
    ])
  })

  test('is limited by network, where a right password does not count', async () => {
    const { email } = await forge.person()
    await from('2001:db8::1').signIn(email)
    const errors = await Promise.all(
      Array.from({ length: 52 }, (_, i) => failure(from(`2001:db8::${i}`).signIn(newAddress()))),
    )
    expect([tally(errors, 'BAD_INPUT'), tally(errors, 'RATE_LIMITED')]).toEqual([50, 2])
    expect(await isSignedIn(await from('2001:db8:1::1').signIn(email))).toBe(true)
  })
})

import { PASSWORD } from './forge.ts'

const SESSION = 'accessToken expiresAt user { id email emailVerified isPlatformAdmin }'

/** Talks to the API as the web app does, and keeps its cookies. `cookie` is the refresh cookie. */
export function browserOf(server, headers = {}) {
  const browser = {
    cookie: '',
    setCookie: '',
    browserCookie: '',
    async raw(query, variables?, extraHeaders = {}) {
      const all = {
        'content-type': 'application/json',
        'x-forge-client': 'web',
        cookie: [browser.cookie, browser.browserCookie].filter(Boolean).join('; '),
        ...headers,
        ...extraHeaders,
      }
      const reply = await fetch(`${server.url}/graphql`, {
        method: 'POST',
        headers: Object.entries(all).filter(([, value]) => value),
        body: JSON.stringify({ query, variables }),
      })
      const sent = (name) => reply.headers.getSetCookie().find((line) => line.startsWith(`${name}=`)) ?? ''
      browser.browserCookie = sent('forge_browser').split(';')[0] || browser.browserCookie
      browser.setCookie = sent('forge_refresh')
      browser.cookie = browser.setCookie.split(';')[0] || browser.cookie
      return reply.json()
    },
    async run(query, variables?, extraHeaders?) {
      const { data, errors } = await browser.raw(query, variables, extraHeaders)
      if (errors) throw Object.assign(new Error(errors[0].message), errors[0].extensions)
      return Object.values(data)[0]
    },
    signIn: (email, password = PASSWORD) =>
      browser.run(
        `mutation ($email: String!, $password: String!) { signIn(email: $email, password: $password) { ${SESSION} } }`,
        { email, password },
      ),
    register: (input) =>
      browser.run(`mutation ($input: RegisterInput!) { register(input: $input) { ${SESSION} } }`, {
        input: { name: 'Tester', password: PASSWORD, ...input },
      }),
    setUp: (input) =>
      browser.run(`mutation ($input: CompleteSetUpInput!) { completeSetUp(input: $input) { ${SESSION} } }`, {
        input: { name: 'Tester', password: PASSWORD, ...input },
      }),
    refresh: (extraHeaders?) => browser.run(`mutation { refreshSession { ${SESSION} } }`, {}, extraHeaders),
  }
  return browser
}

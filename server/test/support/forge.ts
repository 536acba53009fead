// The real server, in this process, on a database of its own.
import { randomUUID } from 'node:crypto'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { hashPassword } from '../../src/access/accounts/password-hash.ts'
import { startServer } from '../../src/app/server.ts'
import { readConfig } from '../../src/platform/config.ts'
import { newUuid } from '../../src/platform/ids.ts'
import { createInstall } from './infrastructure.ts'
import { echoItems, jsonl, parseJsonl } from './mock-agent.ts'
import './query-plans.ts'

export const JOB = `id status statusReason stopCause gate { outcome reasons }
  progress { planned running finished passed failed errored unscored }
  agent { id } agentVersion { id number } datasetVersion { id number dataset { id } }
  promptVersion { id prompt { id } } profileVersion { id profile { id } }
  summary { total passed failed errored unscored truncated passRate passRateInterval { low high }
    latencyMs { p50 max } inputTokens outputTokens cachedTokens costUsd runsWithCost errors { errorClass count }
    metrics { label passed failed unscored passRate meanScore }
    trials { passedEveryTrial passedEveryTrialRate flakyItems } }`

/** The note that ends the reasons of a job whose items have these columns. */
export const COLUMNS = 'Columns: the input is "input", and the expected value is "expected".'

export const PASSWORD = 'correct horse battery'

export const newAddress = () => `${randomUUID()}@example.com`

export const codeOf = (reply) => reply.errors?.[0].extensions.code

/** What follows the # in a link, or in a mail that holds one. */
export const tokenIn = (text) => /#([\w-]+)/.exec(text)[1]

export async function lastOf(events) {
  let last
  for await (last of events);
  return last
}

export function apiClient(url, token, extraHeaders = {}) {
  const headers = { ...(token && { authorization: `Bearer ${token}` }), ...extraHeaders }
  const post = (query, variables, accept, signal?) =>
    fetch(`${url}/graphql`, {
      method: 'POST',
      headers: { ...headers, accept, 'content-type': 'application/json' },
      body: JSON.stringify({ query, variables }),
      signal,
    })
  const api = {
    token,
    fetch: (path, init = {}) => fetch(url + path, { ...init, headers: { ...headers, ...init.headers } }),
    raw: async (query, variables?) => (await post(query, variables, 'application/json')).json(),
    /** The value of the operation's one root field. */
    async run(query, variables?) {
      const { data, errors } = await api.raw(query, variables)
      if (errors) throw Object.assign(new Error(errors[0].message), errors[0].extensions)
      return Object.values(data)[0]
    },
    async *subscribe(query, variables) {
      const response = await post(query, variables, 'text/event-stream')
      let text = ''
      for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
        const events = (text + piece).split('\n\n')
        text = events.pop()
        for (const event of events)
          if (event.startsWith('event: next')) yield JSON.parse(event.split('data: ').slice(1).join('data: '))
      }
    },
    node: (id, fields = 'id') => api.run(`query ($id: ID!) { node(id: $id) { ${fields} } }`, { id }),
    job: (id) => api.run(`query ($id: ID!) { evaluationJob(id: $id) { ${JOB} } }`, { id }),
    async ended(id) {
      const last = await lastOf(api.subscribe('subscription ($id: ID!) { evaluationJob(id: $id) { status } }', { id }))
      expect(last).toEqual({ data: { evaluationJob: { status: expect.stringMatching(/ED$/) } } })
      return api.job(id)
    },
    act: (mutation, id, args = '') => api.run(`mutation ($id: ID!) { ${mutation}(id: $id ${args}) { id } }`, { id }),
    runs: async (id) => parseJsonl(await (await api.fetch(`/exports/${id}`)).text()),
    upload: async (name, body) => (await api.fetch(`/uploads?name=${name}`, { method: 'POST', body })).json(),
  }
  return api
}

/** A client that works in one project. `start` takes a short form of `EvaluateInput`. */
export function inProject(api, project) {
  async function start(
    {
      url,
      agent = {},
      name = 'bot',
      items = echoItems(5),
      dataset,
      datasetName = 'cases',
      template,
      metrics,
      passThreshold,
      ...options
    },
    fields = JOB,
  ) {
    const input = {
      project,
      agent: { name, version: { url, ...agent } },
      dataset: { name: datasetName, version: dataset ?? { format: 'JSONL', text: jsonl(items) } },
      prompt: template && { name: 'wording', version: { template } },
      profile: metrics && { name: 'checks', version: { metrics, passThreshold } },
      // Most mock agents send no spans.
      spanWaitMs: 0,
      ...options,
    }
    return api.run(`mutation ($input: EvaluateInput!) { evaluate(input: $input) { ${fields} } }`, { input })
  }
  return { ...api, project, start, evaluate: async (settings) => api.ended((await start(settings, 'id')).id) }
}

export const invite = (api, organizationId, email, role = 'MEMBER') =>
  api.run('mutation ($input: InviteMemberInput!) { inviteMember(input: $input) { link invitation { id } } }', {
    input: { organizationId, email, role },
  })

export function useForge({ backend = 'postgres', worker = 'shared', tuning = {}, env = {} } = {}) {
  const forge = {
    server: undefined,
    install: undefined,
    config: undefined,
    owner: undefined,
    as: (token, headers) => apiClient(forge.server.url, token, headers),
    /** Someone who has an account, is signed in and belongs to nothing. */
    async person(email = newAddress()) {
      const data = {
        id: newUuid(),
        name: 'Tester',
        email,
        passwordHash: await hashPassword(PASSWORD),
      }
      await forge.server.services.prisma.user.create({ data })
      const { accessToken } = await forge
        .as()
        .run(`mutation { signIn(email: "${email}", password: "${PASSWORD}") { accessToken } }`)
      return { ...forge.as(accessToken), email, userId: `user:${data.id}` }
    },
    /** Another API process on the same database, for the length of one test. */
    async sibling(settings = {}, port = 0) {
      const config = readConfig({ ...forge.install.env, ...env, ...settings })
      const server = await startServer(config, { port, host: '127.0.0.1', worker: 'none' })
      server.accept()
      let closing
      const close = () => (closing ??= server.close())
      onTestFinished(close)
      return { server, close, as: (token, headers) => apiClient(server.url, token, headers) }
    },
    /** A fresh organization with one project, as the machine's owner. */
    async tenant() {
      const { owner } = forge
      const organization = await owner.run('mutation ($name: String!) { createOrganization(name: $name) { id } }', {
        name: randomUUID(),
      })
      const input = { organizationId: organization.id, name: 'Support' }
      const { id } = await owner.run('mutation ($input: CreateProjectInput!) { createProject(input: $input) { id } }', {
        input,
      })
      async function key(role, extra = {}) {
        const { secret, apiKey } = await owner.run(
          'mutation ($input: CreateApiKeyInput!) { createApiKey(input: $input) { secret apiKey { id } } }',
          { input: { project: id, role, ...extra } },
        )
        return { ...inProject(forge.as(secret), id), keyId: apiKey.id }
      }
      /** A signed-in person, who joined by invitation. It needs a server without mail. */
      async function member(role) {
        const person = await forge.person()
        const { link } = await invite(owner, organization.id, person.email, role)
        const { members } = await person.run(
          `mutation { acceptInvitation(token: "${tokenIn(link)}") { members { nodes { id isViewer } } } }`,
        )
        return { ...inProject(person, id), memberId: members.nodes.find(({ isViewer }) => isViewer).id }
      }
      return { ...inProject(owner, id), organization: organization.id, key, member }
    },
  }
  beforeAll(async () => {
    forge.install = await createInstall(backend, { migrated: true })
    forge.config = readConfig({ ...forge.install.env, ...env })
    forge.server = await startServer(forge.config, {
      port: 0,
      host: '127.0.0.1',
      worker,
      // The agents share this process, and so does whatever else the test is doing.
      tuning: { drainMs: 200, minPauseMs: Infinity, ...tuning },
    })
    forge.server.accept()
    forge.owner = forge.as(forge.server.token)
  })
  afterAll(async () => {
    await forge.server.close()
    await forge.install.redis?.stop()
  })
  return forge
}

/** The stored summary and the live counters must both equal what the export holds, with one run for each place. */
export async function expectConsistent(api, id) {
  const [job, runs] = [await api.job(id), await api.runs(id)]
  const count = (outcome) => runs.filter((run) => run.outcome === outcome).length
  const recount = {
    passed: count('PASSED'),
    failed: count('FAILED'),
    errored: count('ERRORED'),
    unscored: count('UNSCORED'),
  }
  expect(job.summary).toMatchObject({ ...recount, total: runs.length })
  expect(job.progress).toMatchObject({ ...recount, finished: runs.length })
  expect(new Set(runs.map((run) => `${run.sequence} ${run.trial}`)).size).toBe(runs.length)
  return runs
}

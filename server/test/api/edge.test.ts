import { getIntrospectionQuery } from 'graphql'
import { describe, expect, test } from 'vitest'
import { codeOf, useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'

const LISTED = 'https://tools.example.com'
const forge = useForge({ worker: 'none', env: { FORGE_CORS_ORIGINS: LISTED } })

const times = (n, make) => Array.from({ length: n }, (_, i) => make(i)).join(' ')
const nested = (levels, args = '') =>
  `${`projects${args} { nodes { organization { `.repeat(levels)} id ${'} } }'.repeat(levels)}`

describe('limits', () => {
  test.each([
    ['characters', `{ __typename } #${'x'.repeat(100_000)}`],
    ['tokens', `{ __typename ${'@a '.repeat(3000)} }`],
    ['levels', `{ ${nested(7, '(first: 1)')} }`],
    ['levels', `{ ...A } fragment A on Query { ${nested(7, '(first: 1)')} }`],
    ['levels|tokens', `{ node(id: ${'['.repeat(20_000)}`],
    ['aliases', `{ ${times(51, (i) => `a${i}: viewer { id }`)} }`],
    ['selections', `{ ${'__typename '.repeat(1001)} }`],
    ['selections', `{ __typename } fragment Unused on Query { ${'__typename '.repeat(1001)} }`],
    ['selections', `{ ...F0 } ${times(40, (i) => `fragment F${i} on Query { ...F${i + 1} ...F${i + 1} }`)}`],
    ['cost', `{ ${nested(4)} }`],
    ['cost', `{ ${nested(4, '(first: null)')} }`],
    ['cost', `query ($n: Int = 500) { ${nested(3, '(first: $n)')} }`],
    ['cost', `{ less: ${nested(1, '(first: -2000000000)')} ${nested(4)} }`],
    ['cost', `subscription { evaluationJob(id: "x") { project { organization { ${nested(4)} } } } }`],
  ])('too many %s (%#)', async (limit, query) => {
    // The second answer comes from the parser's cache.
    for (const reply of [await forge.owner.raw(query), await forge.owner.raw(query)]) {
      expect(reply).toMatchObject({
        errors: [
          { message: expect.stringMatching(limit), extensions: { code: 'TOO_LARGE', requestId: expect.any(String) } },
        ],
      })
    }
  })

  test('a body that is too large', async () => {
    const body = JSON.stringify({ query: '{ __typename }', variables: { x: 'x'.repeat(10_000_000) } })
    const reply = await forge.owner.fetch('/graphql', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    })
    expect([reply.status, codeOf(await reply.json())]).toEqual([413, 'TOO_LARGE'])
  })

  test('a fragment that spreads itself is an ordinary mistake', async () => {
    expect(codeOf(await forge.owner.raw('{ ...A } fragment A on Query { ...A }'))).toBe('GRAPHQL_VALIDATION_FAILED')
  })

  const children = (list) =>
    `${list} { totalCount nodes { id name slug activeVersion { id number createdBy { name } } } }`
  const branches = `${['agents', 'prompts', 'datasets', 'profiles'].map(children).join(' ')}
    evaluationJobs { nodes { id status summary { passRate passRateInterval { low high } } agentVersion { number } } }`

  test.each([
    getIntrospectionQuery({ specifiedByUrl: true, directiveIsRepeatable: true, inputValueDeprecation: true }),
    `{ evaluationJob(id: "x") { runs(first: 500) { totalCount pageInfo { endCursor }
       nodes { id sequence input output error item { id expected } results { metric passed detail } } } } }`,
    `{ projects { nodes { id name ${branches} } } }`,
    `{ projects(first: 500) { nodes { id name ${branches} } } }`,
    '{ projects { nodes { agents { nodes { versions { nodes { id number createdBy { name } } } } } prompts { nodes { versions { nodes { id number } } } } } } }',
  ])('what a page asks for passes (%#)', async (query) => {
    expect((await forge.owner.raw(query)).errors).toBeUndefined()
  })
})

test('no mutation runs over GET, even one that the server has already parsed', async () => {
  const query = 'mutation { signOut }'
  await forge.as().run(query)
  expect((await forge.as().fetch(`/graphql?query=${encodeURIComponent(query)}`)).status).toBe(405)
})

test('only a listed origin may call, and never with the cookie', async () => {
  const headersFor = async (origin, method) =>
    Object.fromEntries((await forge.as().fetch('/graphql?query={__typename}', { method, headers: { origin } })).headers)
  for (const method of ['OPTIONS', 'GET']) {
    const listed = await headersFor(LISTED, method)
    expect(listed).toMatchObject({ 'access-control-allow-origin': LISTED, vary: expect.stringContaining('Origin') })
    expect(JSON.stringify(listed)).not.toMatch(/allow-credentials|x-forge-client/i)
    for (const origin of [`${LISTED}.example.org`, 'null'])
      expect(JSON.stringify(await headersFor(origin, method))).not.toContain('access-control')
  }
})

test.each(['/', '/graphql?query={__typename}', '/exports/x'])(
  '%s carries the safety headers and the ids',
  async (path) => {
    const { headers } = await forge
      .as()
      .fetch(path, { headers: { 'x-correlation-id': 'build-17', 'x-request-id': 'not plain' } })
    expect(Object.fromEntries(headers)).toMatchObject({
      'content-security-policy': expect.stringMatching(
        /^default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; media-src blob:;/,
      ),
      'x-frame-options': 'DENY',
      'x-content-type-options': 'nosniff',
      'x-correlation-id': 'build-17',
      'x-request-id': expect.stringMatching(/^[\da-f-]{36}$/),
    })
    expect(headers.get('content-security-policy')).not.toContain('script-src')
  },
)

test("the server's traces and metrics reach a collector, without what was asked", async () => {
  const collector = await mockAgent(() => ({}))
  const { server, as, close } = await forge.sibling({ FORGE_OTLP_ENDPOINT: collector.url })
  await as(server.token, { 'x-correlation-id': 'build-17' }).run('query Look { project(slug: "confidential") { id } }')
  await close()
  const sent = (path) => collector.requests.find(({ url }) => url === path).body
  const [span] = sent('/v1/traces').resourceSpans[0].scopeSpans[0].spans
  expect(span.name).toBe('POST /graphql')
  expect(Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]]))).toMatchObject({
    'graphql.operation.name': 'Look',
    'forge.correlation_id': 'build-17',
    'http.response.status_code': 200,
  })
  const { metrics } = sent('/v1/metrics').resourceMetrics[0].scopeMetrics[0]
  expect(metrics.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['http.server.request.duration', 'forge.jobs.active']),
  )
  expect(JSON.stringify(collector.requests)).not.toContain('confidential')
})

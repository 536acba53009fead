// Keys that were put in a URL, a body or parameters, and not in a secret header.
import { expect, test } from 'vitest'
import { exportOf } from '../support/builds.ts'
import { useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { mockProvider, refuse } from '../support/mock-provider.ts'

const forge = useForge()

const keyFor = (place) => `hunter-${place}-0123456789`

/** Refuses as FastAPI and Apache do, quoting what it was sent. */
const quoting = (body, { request, response }) => refuse(response, 422, JSON.stringify([request.url, body]))

async function careless() {
  const team = await forge.tenant()
  const agent = await mockAgent((body, exchange) =>
    !body || body.q === 'item-0' ? quoting(body, exchange) : { output: body.q },
  )
  const scorer = await mockAgent((body, exchange) => (body.input === 'item-1' ? quoting(body, exchange) : { score: 1 }))
  const judge = await mockProvider({ chat: quoting })
  const provider = await team.run(
    `mutation ($input: ProviderInput!) { createProvider(project: "${team.project}", input: $input) { id } }`,
    {
      input: { name: 'judge', type: 'CUSTOM', url: `${judge.url}?key=${keyFor('judge')}` },
    },
  )
  const run = (build, gate?) =>
    team.evaluate({
      url: `${agent.url}?code=${keyFor(`url${build}`)}`,
      agent: {
        body: JSON.stringify({ q: '{{input}}', api_key: keyFor(`body${build}`), more: '{{parameters.password}}' }),
        parameters: { password: keyFor(`parameter${build}`) },
      },
      metrics: [
        { type: 'CUSTOM', url: `${scorer.url}?code=${keyFor('scorer')}` },
        { type: 'LLM_JUDGE', provider: provider.id, model: 'mock-model', rubric: 'Right' },
      ],
      gate,
    })
  return { team, agent, provider, run }
}

test('such a key is sent, and is in no run or report even when it is echoed', async () => {
  const { team, agent, run } = await careless()
  const job = await run(2, { baseline: (await run(1)).id })
  expect(agent.requests.at(-1)).toMatchObject({ url: `/?code=${keyFor('url2')}`, body: { api_key: keyFor('body2') } })
  const [errored, graded] = await team.runs(job.id)
  for (const text of [errored.error, ...graded.results.map(({ detail }) => detail)]) expect(text).toContain('=[secret]')
  for (const format of ['json', 'jsonl', 'html', 'markdown', 'junit', 'csv'])
    expect(await exportOf(team, job, format), format).not.toContain('hunter')
})

test('a MEMBER reads it, to make the next version, and a VIEWER does not', async () => {
  const { team, provider, run } = await careless()
  const [first, second] = [await run(1), await run(2)]
  await team.run(`mutation { checkAgentHealth(id: "${first.agent.id}") { state } }`)
  const { revision } = await team.node(first.agent.id, '... on Agent { revision }')
  const healthUrl = `${(await mockAgent(quoting)).url}?token=${keyFor('health')}`
  await team.act('updateAgent', first.agent.id, `input: { revision: ${revision}, healthUrl: "${healthUrl}" }`)
  await team.run(`mutation { checkAgentHealth(id: "${first.agent.id}") { state } }`)
  const settings = `{
    agent: node(id: "${first.agent.id}") { ... on Agent { healthUrl } }
    provider: node(id: "${provider.id}") { ... on Provider { url } }
    evaluationJob(id: "${first.id}") {
      agentVersion { url body parameters } metrics { options } profileVersion { metrics { options } } } }`
  const derived = `{
    node(id: "${first.agent.id}") { ... on Agent { healthChecks { nodes { probe detail } } } }
    versionDiff(from: "${first.agentVersion.id}", to: "${second.agentVersion.id}") { fields { before after } }
    comparison(baseline: "${first.id}", candidate: "${second.id}") { changedPins { fields { before after } } }
    ask(project: "${team.project}", question: "What changed in bot between v1 and v2?") { steps { text } } }`
  async function keysRead(role, query) {
    const { data, errors } = await (await team.key(role)).raw(query)
    expect(errors).toBeUndefined()
    return [/hunter/g, /\[secret/g].map((pattern) => JSON.stringify(data).match(pattern)?.length ?? 0)
  }
  expect(await keysRead('MEMBER', settings)).toEqual([7, 0])
  expect(await keysRead('VIEWER', settings)).toEqual([0, 7])
  const [plain, masked] = await keysRead('MEMBER', derived)
  expect([plain, masked > 12]).toEqual([0, true])
})

test("a baseline file is graded alike with its scorer's key masked or plain, and not with another value there", async () => {
  const [team, agent, scorer] = [await forge.tenant(), await mockAgent(), await mockAgent(() => ({ score: 1 }))]
  const run = (key, gate?) =>
    team.evaluate({ url: agent.url, metrics: [{ type: 'CUSTOM', url: `${scorer.url}?key=${key}` }], gate })
  async function verdictOf(key, text) {
    const job = await run(key, { baseline: (await team.upload('main.json', text)).id })
    return (await team.node(job.id, '... on EvaluationJob { comparison { verdict } }')).comparison.verdict
  }
  const masked = await exportOf(team, await run('tone'))
  const plain = masked.replace(/\[secret:\w+]/, 'tone')
  expect(plain).not.toBe(masked)
  for (const text of [masked, plain])
    expect([await verdictOf('tone', text), await verdictOf('facts', text)]).toEqual([
      'NO_CHANGE_DETECTED',
      'NOT_COMPARABLE',
    ])
})

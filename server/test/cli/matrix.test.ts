import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { workspace } from '../support/cli.ts'
import { barrier, echoItems, mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

const body = { input: '{{input}}', model: '{{model}}' }
const prompts = ['A', 'B'].map((name) => ({ name, template: `${name} {{input}}` }))
const listEntries = (result, pick) => result.json().leaderboard.entries.map(pick)

test('a matrix ranks every combination within one concurrency, and its winner is promoted', async () => {
  const { forge, describe, host, folder } = workspace()
  await host()
  const agent = await mockAgent(({ input, model }) => ({
    output: model === 'large' && input.startsWith('B ') ? input.slice(2) : 'no',
  }))
  const file = { url: agent.url, agent: { body }, items: echoItems(10), concurrency: 2 }
  describe({ ...file, matrix: { models: ['small', 'large'], prompts } })

  const result = await forge(['eval', '--json', '--junit', 'junit.xml', '--markdown', 'summary.md'])
  const { id, name, leaderboard } = result.json()
  expect([result.code, name, leaderboard.hasWinner]).toEqual([1, 'cases: models and prompts', true])
  expect(listEntries(result, ({ rank, label, passRate, job }) => [rank, label, passRate, job.gate.outcome])).toEqual([
    [1, 'large · B v1', 1, 'PASS'],
    [2, 'small · A v1', 0, 'FAIL'],
    [2, 'large · A v1', 0, 'FAIL'],
    [2, 'small · B v1', 0, 'FAIL'],
  ])
  expect(agent.requests).toHaveLength(40)
  expect(agent.peak).toBeLessThanOrEqual(2)
  const read = (report) => fs.readFileSync(path.join(folder, report), 'utf8')
  expect(read('junit.xml')).toMatch(/<testsuites [^>]*tests="44" failures="33"[^]*name="large · B v1: Runs"/)
  expect(read('summary.md')).toMatch(/FAIL: cases[^]*large · B v1 leads[^]*\| 1 \| large · B v1 \| 100%/)

  const printed = await forge(['resume', id])
  expect(printed.stdout).toMatch(/^FAIL .*\n1 of 4 jobs passed the gate\.\n[^]*\n1 +large · B v1 +100% .* PASS\n2= /)
  expect(printed.stdout).toContain(`Promote the winner: forge promote ${leaderboard.entries[0].job.id}`)
  expect((await forge(['promote', id])).stdout).toBe('bot v2 is active, with the model large.\nB v1 is active.\n')
})

test('models come from several providers, and a tie names no winner', async () => {
  const { forge, write, host } = workspace()
  await host()
  const [near, far] = [await mockProvider(), await mockProvider()]
  write(
    'forge.yaml',
    `project: support
providers: [{ name: near, type: CUSTOM, url: '${near.url}' }, { name: far, type: CUSTOM, url: '${far.url}' }]
dataset: { name: cases, items: [{ input: a, expected: 'a \${KEPT}' }] }
agent: { name: bot, provider: near }
matrix:
  prompts: [{ name: p, template: '{{input}} \${KEPT}' }]
  models: [4.10, { provider: near, model: open }, { provider: far, model: open }]`,
  )
  const result = await forge(['eval'])
  expect([result.code, result.stdout]).toEqual([
    0,
    expect.stringMatching(/1= +4\.10 .*\n1= +open \(near\) .*\n1= +open \(far\) /),
  ])
  expect(result.stdout).toContain('Promote the first, which is not shown to be the best:')
  const listModels = ({ requests }) => requests.map((request) => request.body.model).sort()
  expect([listModels(near), listModels(far)]).toEqual([['4.10', 'open'], ['open']])
  const refused = await forge(['promote', /benchmark:\S+/.exec(result.stderr)[0]])
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('No job is shown to be the best')])
})

test('a mistake in any combination is refused before the first call', async () => {
  const { forge, describe, host, query } = workspace()
  await host()
  const { url, requests } = await mockAgent()
  const listed = (...agents) => ({ agents: agents.map((more) => ({ name: 'a', url, body, ...more })) })
  const cases = [
    [{ matrix: {} }, 'matrix needs models, prompts or agents'],
    [{ matrix: { models: echoItems(26).map(({ input }) => input), prompts } }, 'matrix makes 52 jobs'],
    [{ matrix: listed({}) }, 'agent would not be run beside matrix.agents'],
    [
      { matrix: listed({ runOn: 'CLIENT' }, { runOn: 'CLIENT', version: 'b', headers: { 'x-tier': 'b' } }) },
      'matrix.agents[1] has other headers',
    ],
    [{ matrix: { models: ['s', 'm', 's'] } }, 'models[2] (s): It is the same job as models[0] (s)'],
    [{ matrix: { models: ['s'] }, agent: {} }, 'The models would never be sent'],
    [{ matrix: { models: [{ provider: 'p', model: 's' }] } }, 'The provider "p" would never be called'],
    [
      { matrix: { models: ['s'], prompts: [...prompts, { name: 'C', template: '{{missing}}' }] } },
      'In the matrix, prompts[2] (C): The prompt',
    ],
    [{ matrix: { models: ['s'] }, gate: { failFast: true } }, 'cannot fail fast'],
  ]
  for (const [settings, message] of cases) {
    const result = await forge(['eval', describe({ url, agent: { body }, ...settings })])
    expect([result.code, result.stderr]).toEqual([2, expect.stringContaining(message)])
  }
  expect([requests, (await query('{ project(id: "support") { id } }')).data.project]).toEqual([[], null])
})

test('one budget and one Ctrl-C stop the whole matrix, and one command resumes it', async () => {
  const { forge, describe, host } = workspace()
  await host()
  const held = barrier()
  const agent = await mockAgent(async ({ input }) => (await held.opened, { output: input, usage: { cost: 1 } }))
  describe({ url: agent.url, agent: { body }, concurrency: 1, maxCostUsd: 7, matrix: { models: ['s', 'm', 'l'] } })
  const listEndings = (result) => listEntries(result, ({ job }) => [job.stopCause ?? job.status, job.summary.total])

  const running = forge(['eval', '--json'])
  await expect.poll(() => agent.inFlight, { timeout: 50_000 }).toBe(1)
  running.child.kill('SIGINT')
  const cancelled = await running
  expect([cancelled.code, listEndings(cancelled)]).toEqual([3, Array.from({ length: 3 }, () => ['CANCELLED', 0])])
  await expect.poll(() => agent.inFlight, { timeout: 50_000 }).toBe(0)

  held.open()
  const { id } = cancelled.json()
  const stopped = await forge(['resume', id, '--json'])
  expect([stopped.code, stopped.json().spentUsd, stopped.json().leaderboard.hasWinner]).toEqual([3, 7, false])
  expect(listEndings(stopped)).toEqual([
    ['COMPLETED', 5],
    ['COST_LIMIT', 2],
    ['COST_LIMIT', 0],
  ])
  expect((await forge(['resume', id])).stderr).toContain('The matrix has spent $7.00.')
  const whole = await forge(['resume', id, '--max-cost-usd', '20', '--json'])
  expect([whole.code, whole.json().spentUsd, agent.requests.length]).toEqual([0, 15, 16])
})

test('agents may be code, a local URL and a service at once, and are resumed from their file', async () => {
  const { forge, write, host } = workspace()
  await host()
  const held = barrier()
  const { url, requests } = await mockAgent(async ({ input }) => (await held.opened, { output: input }))
  write('agent.mjs', `export default (input, { model }) => (model === 'large' ? input : 'no')`)
  const agents = [
    { name: 'service', url, body },
    { name: 'local', url, body, runOn: 'CLIENT' },
    { name: 'code', module: './agent.mjs' },
  ]
  const dataset = { name: 'cases', items: echoItems(2) }
  write(
    'forge.json',
    JSON.stringify({ project: 'support', dataset, concurrency: 4, matrix: { agents, models: ['small', 'large'] } }),
  )

  const running = forge(['eval', '--json'])
  await expect.poll(() => requests.length, { timeout: 50_000 }).toBe(4)
  running.child.kill('SIGINT')
  const { id } = (await running).json()
  held.open()
  const resumed = await forge(['resume', id, '--json'])
  expect(Object.fromEntries(listEntries(resumed, ({ label, passRate }) => [label, passRate]))).toEqual({
    'service v1 · small': 1,
    'service v1 · large': 1,
    'local v1 · small': 1,
    'local v1 · large': 1,
    'code v1 · small': 0,
    'code v1 · large': 1,
  })
})

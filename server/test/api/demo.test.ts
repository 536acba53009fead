import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { freePort } from '../support/infrastructure.ts'
import { mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

test('the demo really runs an improvement, a regression, an outage, a rollback and wrong tool calls', async () => {
  const team = await forge.tenant()
  const member = await team.key('MEMBER')
  const create = () =>
    member.run(
      `mutation ($project: ID!) { createDemo(project: $project) {
        evaluationJobs { nodes { agentVersion { label } gate { outcome } summary { passed errored } } }
        agents { nodes { activeVersion { label } pointerLog { nodes { kind } } } } } }`,
      { project: team.project },
    )
  const { evaluationJobs, agents } = await create()
  expect(
    evaluationJobs.nodes
      .map((job) => [job.agentVersion.label, job.gate.outcome, job.summary.errored > 0 ? 'outage' : job.summary.passed])
      .reverse(),
  ).toEqual([
    ['1.0', 'PASS', 12],
    ['1.1', 'FAIL', 4],
    ['1.0', 'PASS', 108],
    ['1.1', 'PASS', 132],
    ['1.2', 'FAIL', 108],
    ['1.3', 'PASS', 132],
    ['1.3', 'FAIL', 'outage'],
    ['1.1', 'PASS', 132],
    ['1.4', 'PASS', 144],
  ])
  expect(agents.nodes).toMatchObject([
    { activeVersion: { label: '1.1' }, pointerLog: { nodes: [{ kind: 'ROLLBACK' }, {}, {}, {}] } },
    { activeVersion: { label: '1.0' } },
  ])
  await expect(create()).rejects.toMatchObject({ code: 'CONFLICT' })
})

test('a trial call shows each step, uses stored secrets without showing them, and passes the guard', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent((body, { request }) => ({
    reply: { text: `${body.q ?? body.input} with ${request.headers['x-key']}` },
  }))
  const attempt = (api, version, agentId?) =>
    api.run('mutation ($input: TryAgentInput!) { tryAgent(input: $input) { request reply output error httpStatus } }', {
      input: { project: team.project, agentId, version, input: 'a "b"' },
    })
  await expect(attempt(await team.key('MEMBER'), { url: agent.url })).rejects.toMatchObject({ code: 'TARGET_BLOCKED' })
  expect(agent.requests).toEqual([])
  expect(await attempt(team, { url: agent.url })).toMatchObject({
    httpStatus: 200,
    output: null,
    error: expect.stringContaining('"reply"'),
  })
  expect((await attempt(team, { url: `http://127.0.0.1:${await freePort()}/` })).error).toMatch(
    /refused the connection/,
  )

  const job = await team.evaluate({ url: agent.url, agent: { headers: [{ name: 'X-Key', value: 'stored-secret' }] } })
  const version = { url: agent.url, body: '{"q":"{{input}}"}', output: '$.reply.text', headers: [{ name: 'X-Key' }] }
  expect(await attempt(team, version, job.agent.id)).toEqual({
    request: '{"q":"a \\"b\\""}',
    reply: '{"reply":{"text":"a \\"b\\" with [secret]"}}',
    output: 'a "b" with [secret]',
    error: null,
    httpStatus: 200,
  })
})

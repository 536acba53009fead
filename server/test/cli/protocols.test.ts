import { expect, test } from 'vitest'
import { usedWorkspace } from '../support/cli.ts'
import { freePort } from '../support/infrastructure.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'
import { otlpRequest, otlpSpan } from '../support/otlp.ts'

test('forge.yaml takes a protocol and a login, with values that YAML would read as numbers', async () => {
  const space = usedWorkspace()
  const agent = await mockAgent(({ params }) => ({ result: { message: { parts: params.message.parts } } }))
  space.write('one.csv', 'input,expected\nHi,Hi\n')
  const file = space.write(
    'forge.yaml',
    `project: p
dataset: { name: one, file: one.csv }
agent: { name: a, url: "${agent.url}", protocol: A2A, a2aVersion: 1.0, auth: { username: ada, password: 00123 } }`,
  )
  expect(await space.forge(['eval', file])).toMatchObject({ code: 0 })
  expect(agent.requests).toMatchObject([
    { body: { method: 'SendMessage' }, headers: { authorization: `Basic ${btoa('ada:00123')}` } },
  ])
})

test('with no server running, an agent exports its spans to FORGE_TEMPORARY_ADDRESS', async () => {
  const [space, address] = [usedWorkspace(), `127.0.0.1:${await freePort()}`]
  const agent = await mockAgent()
  const items = echoItems(1)
  await space.forge(['eval', space.describe({ url: agent.url, items })])
  const key = (await space.forge(['key', 'create', '--project', 'support'])).stdout.trim()
  agent.answer = async (_body, { request }) => {
    const [, traceId, parentSpanId] = request.headers.traceparent.split('-')
    const tool = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'find' }
    const body = JSON.stringify(otlpRequest([otlpSpan(traceId, 1, tool, { parentSpanId })]))
    const headers = { 'content-type': 'application/json', 'x-api-key': key }
    await fetch(`http://${address}/v1/traces`, { method: 'POST', headers, body })
    return { output: 'Done' }
  }
  const metrics = [{ type: 'TOOL_CALL_MATCH', tools: ['find'] }]
  const file = space.describe({ url: agent.url, items, metrics, spanWaitMs: 100 })
  const job = await space.forge(['eval', file, '--json'], { FORGE_TEMPORARY_ADDRESS: address })
  expect(job.json().summary.passed).toBe(1)
})

import { expect, test } from 'vitest'
import { usedWorkspace } from '../support/cli.ts'
import { mockAgent } from '../support/mock-agent.ts'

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

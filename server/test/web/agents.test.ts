import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { mockAgent } from '../support/mock-agent.ts'

test('an agent is connected by protocol, tried, and checked for health', { timeout: 180_000 }, async ({ app }) => {
  let status = 200
  const message = { content: 'Four', tool_calls: [{ function: { name: 'add', arguments: '{"a":2,"b":2}' } }] }
  const agent = await mockAgent((body, { response }) => {
    if (!body) return response.writeHead(status).end()
    return {
      output: 'Four',
      choices: [{ message, finish_reason: 'stop' }],
      usage: { prompt_tokens: 7, completion_tokens: 2 },
    }
  })
  await app.forge(['eval', app.describe({ url: agent.url })])
  const admin = await app.open()
  const { page } = admin

  await admin.go('Agents')
  await admin.press('New agent')
  await admin.choose('Protocol', 'OPENAI_CHAT')
  await admin.choose('Credentials', 'basic')
  await admin.fill({
    Name: 'Chat',
    URL: `${agent.url}v1?who={{secret:marked-1}}`,
    'User name': 'ada',
    Password: 'the-secret',
  })
  await admin.press('Try it')
  await admin.sees('needs a model')
  await admin.fill({ Model: 'small' })
  await admin.press('Try it')
  await admin.sees('add({"a":2,"b":2})')
  await admin.sees('7 tokens in, 2 tokens out')
  await admin.inspect('try-agent')
  await admin.press('Create')

  await admin.tab('Health')
  await admin.sees('No health check yet')
  await admin.press('Check now')
  await admin.sees('100% of the checks')
  expect(agent.requests.at(-1)).toMatchObject({
    url: '/v1/models?who=marked-1',
    headers: { authorization: `Basic ${btoa('ada:the-secret')}` },
  })

  await admin.tab('Settings')
  await admin.fill({ 'Health URL': `${agent.url}live`, 'Minutes between health checks': '60' })
  await admin.press('Save')
  await admin.tab('Health')
  await admin.sees('Every 60 minutes')
  status = 503
  await admin.press('Check now')
  await admin.sees('50% of the checks')
  await admin.sees(`GET ${agent.url}live`)
  await admin.inspect('agent-health')

  // The model belongs to the old protocol, and the stored login carries over.
  await admin.press('New version')
  await admin.choose('Protocol', 'A2A')
  await admin.press('Save version')
  await page.getByRole('region', { name: 'Version 2' }).getByText('authorization:').waitFor()

  // So does the key in its URL, and a new one makes no version.
  await admin.press('New version')
  expect(await page.getByLabel('URL', { exact: true }).inputValue()).toBe(`${agent.url}v1?who=[secret]`)
  await admin.press('Try it')
  await admin.sees('Sent to')
  expect(agent.requests.at(-1).url).toBe('/v1?who=marked-1')
  expect(await page.content()).not.toContain('marked-1')
  await admin.inspect('agent-secret')
  await admin.fill({ URL: `${agent.url}v1?who={{secret:marked-2}}` })
  await admin.press('Save version')
  await admin.sees('no version was added. The secret is replaced: the key at who in url.')

  await admin.tab('Settings')
  await admin.press('Delete')
  await admin.sees('Its running jobs stop')
  await admin.inspect('agent-delete')
})

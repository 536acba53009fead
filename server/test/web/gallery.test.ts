import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

test('a template is previewed, and run with a judge and embeddings', { timeout: 120_000 }, async ({ app }) => {
  const agent = await mockAgent()
  const provider = await mockProvider({ chat: () => '{"score":1}', embed: () => [1, 0] })
  const admin = await app.open()
  const { page } = admin

  await admin.press('New project')
  await admin.fill({ Name: 'Support' })
  await admin.press('Create')
  await admin.sees(/^Get a first result$/)
  await admin.go('Evaluations')
  await admin.follow('New evaluation')
  await admin.press('Run Coding')
  await admin.sees('There is no agent to run it on')
  await admin.press('Close')
  expect(await page.getByRole('list', { name: 'Templates' }).getByRole('listitem').count()).toBe(9)
  await admin.inspect('gallery')

  // From the command line, which also approves the two private addresses.
  const setUp = `mutation {
    createAgent(input: { project: "support", name: "Bot", version: { url: "${agent.url}" } }) { id }
    createProvider(project: "support", input: { name: "Grader", type: CUSTOM, url: "${provider.url}" }) { id } }`
  await app.forge(['query', setUp])
  await admin.follow('Preview Translation')
  await page.reload()
  await admin.sees('Der Zug fährt morgen früh')
  await admin.sees('expected values are model-written')
  await admin.inspect('gallery-preview')

  await page.getByRole('region', { name: 'Template' }).getByRole('button', { name: 'Run Translation' }).click()
  await admin.choose('Judge', { label: 'Grader' })
  await admin.fill({ 'Embedding model': 'mock-embedder' })
  await admin.press('Run')
  await admin.sees('"Grader" has no default judge model')
  await admin.inspect('gallery-run')
  await admin.fill({ 'Judge model': 'mock-model' })
  await admin.press('Run')
  await admin.sees('(12 of 12), which meets the floor of 75%')
  expect(page.url()).toContain('/evaluations/evaluation:')
  expect([agent.requests.length, provider.requests.length]).toEqual([12, 24])
})

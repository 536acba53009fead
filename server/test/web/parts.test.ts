import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'

test("a job's failed items are run again as a part, after an estimate", { timeout: 120_000 }, async ({ app }) => {
  const usage = { cost_usd: 0.01 }
  const agent = await mockAgent(({ input }) => ({ output: /[0-2]/.test(input) ? 'no' : input, usage }))
  const items = echoItems(8).map((item, n) => ({ ...item, topic: n % 2 ? 'odd' : 'even' }))
  const { id } = (await app.forge(['eval', '--json', app.describe({ url: agent.url, items })])).json()
  const admin = await app.open(`/open/${id}`)
  const estimate = admin.page.getByRole('region', { name: 'Estimate' })

  await admin.press('Run failed items')
  await estimate.getByText('3 items would take 3 calls. The likely cost is about $0.03.').waitFor()
  await admin.fill({ 'Only items with': 'topic: none' })
  await estimate.getByText("None of the dataset's 8 items has topic = none.").waitFor()
  await admin.fill({ 'Only items with': 'topic: even' })
  await estimate.getByText('2 calls; $0.02, as an earlier job measured').waitFor()
  await admin.inspect('run-a-part')
  expect(agent.requests).toHaveLength(8)

  agent.answer = ({ input }) => ({ output: input })
  await admin.press('Run')
  await admin.sees('Every run passed. This is the verdict on a part of the dataset: 2 items.')
  await admin.sees('2 of 8 items (topic = even; failed in an earlier job)')
  expect(await admin.page.getByRole('button', { name: /^(Promote|Make baseline|Top up)/ }).count()).toBe(0)
  await admin.go('Evaluations')
  await admin.page.getByRole('table', { name: 'Evaluations' }).getByText('Part', { exact: true }).waitFor()
})

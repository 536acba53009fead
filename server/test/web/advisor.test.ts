import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { answering, range } from '../support/builds.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'

test('advice leads to its pattern, and the pattern to the job that shows it', async ({ app }) => {
  const usage = { input_tokens: 5000, output_tokens: 20, cost: 0.25 }
  const { url } = await mockAgent(answering({ broken: range(10, 15), usage }))
  const prompt = { name: 'wording', template: 'Always say <b>sorry</b>. Never say <b>sorry</b>.' }
  app.describe({ url, items: echoItems(20), retries: 0, prompt, gate: { maxMeanCostUsd: 0.005 } })
  const job = (await app.forge(['eval', '--json'])).json()
  const admin = await app.open()
  const { page } = admin

  await admin.go('Insights', 'Advice')
  await admin.sees('It says both "Always say <b>sorry</b>."')
  expect(await page.locator('main b').count()).toBe(0)
  await admin.sees('over the ceiling of $0.005')
  await admin.inspect('advisor')
  await admin.choose('Subject', { label: 'bot' })
  await admin.press(/^Reliability/)
  await page.waitForURL(/\?item=agent:[\w-]+&kind=RELIABILITY$/)
  await page.getByText('It says both').waitFor({ state: 'detached' })
  await admin.sees('5 of 20 calls on cases errored')

  await admin.follow('The agent answers with an HTTP error')
  await admin.sees('In 1 job of this project')
  await page.getByRole('table', { name: 'Patterns' }).waitFor()
  await admin.inspect('pattern')
  await admin.follow('bot v1 on cases')
  await page.waitForURL(`**/evaluations/${job.id}`)
})

import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { mockAgent } from '../support/mock-agent.ts'

test('analytics shows what was run, and the palette finds it', async ({ app }) => {
  const usage = { input_tokens: 100, output_tokens: 20, cost: 0.25 }
  const { url } = await mockAgent(({ input }) => ({ output: input === 'item-0' ? 'wrong' : input, usage }))
  app.describe({ url, agent: { model: 'tiny-2' } })
  const job = (await app.forge(['eval', '--json'])).json()
  const prompts = ['Tax rules', ...Array.from({ length: 21 }, (_, n) => `Tone ${n}`)].map(
    (name, n) =>
      `p${n}: createPrompt(input: { project: "support", name: "${name}", version: { template: "x" } }) { id }`,
  )
  await app.query(`mutation { ${prompts.join(' ')} }`)
  const admin = await app.open()
  const { page } = admin

  await admin.go('Insights')
  await admin.sees('1 job made 5 runs at a known cost of $1.25, and 80% passed.')
  await admin.choose('Window', 'Last 7 days')
  await admin.press('Model')
  await page.getByRole('table', { name: 'By model' }).getByText('tiny-2').waitFor()
  expect(new URL(page.url()).search).toBe('?days=7&by=model')

  const chart = page.getByRole('group', { name: /^Tokens by day/ })
  await chart.press('Home')
  await expect.poll(() => chart.innerText()).toMatch(/Input\s+not measured/)
  await admin.inspect('analytics')
  await page.setViewportSize({ width: 768, height: 1024 })
  expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0)

  await admin.choose('Window', 'Between dates')
  await admin.fill({ 'First day': '2020-01-01' })
  await admin.sees('A window has at most 366 days')
  await admin.fill({ 'Last day': '2020-01-31' })
  await admin.sees('No job ran on these days')

  await page.keyboard.press('Control+k')
  const box = page.getByPlaceholder('Search, or paste an id')
  await box.fill('tone')
  await admin.sees('The best 20 of 21 matches')
  await admin.inspect('search')
  // The Datasets page matches "ta" at once, and a better hit arrives later.
  await box.fill('ta')
  await expect.poll(() => page.getByRole('option', { selected: true }).innerText()).toMatch(/^Tax rules/)
  await box.fill('cases tiny')
  await page.getByRole('option', { name: /^bot v1 on cases/ }).waitFor()
  await page.keyboard.press('Enter')
  await page.waitForURL(`**/evaluations/${job.id}`)
})

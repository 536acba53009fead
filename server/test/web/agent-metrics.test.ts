import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { mockAgent } from '../support/mock-agent.ts'

test(
  'the metric form takes rules for tools, a retrieval and a value to grade',
  { timeout: 60_000 },
  async ({ app }) => {
    await app.forge(['eval', app.describe({ url: (await mockAgent()).url })])
    const admin = await app.open()
    const { page } = admin
    await admin.go('Evaluations', 'Profiles')
    await admin.press('New profile')
    await admin.fill({ Name: 'Support' })
    await admin.choose('Metric 1', 'TOOL_CALL_MATCH')
    const typed = {
      'Expected calls': 'find_order, refund',
      'Forbidden tools': 'delete_account',
      'Tools that must come first': 'find_order, refund\nfind_order, cancel',
      'Most calls allowed': '4',
    }
    await admin.fill(typed)
    await admin.choose('Must make', 'UNORDERED')
    await admin.inspect('tool-metric')

    await admin.press('Add a metric')
    await admin.choose('Metric 2', 'RETRIEVAL')
    await page.getByLabel('Column', { exact: true }).last().fill('relevant')
    await admin.choose('Measure', 'NDCG')
    await admin.fill({ 'Documents that count (k)': '10' })
    await admin.press('Add a metric')
    await admin.choose('Metric 3', 'NON_EMPTY')
    await page.getByText('More options').last().click()
    await admin.fill({ 'What to grade': 'state' })
    await admin.inspect('retrieval-metric')
    await admin.press('Create')
    await admin.sees('[["find_order","refund"],["find_order","cancel"]]')
    await admin.sees('"NDCG"')

    await admin.press('New version')
    const kept = { ...typed, 'Must make': 'UNORDERED', 'Documents that count (k)': '10', 'What to grade': 'state' }
    for (const [label, value] of Object.entries(kept))
      expect(await page.getByLabel(label, { exact: true }).inputValue()).toBe(value)
  },
)

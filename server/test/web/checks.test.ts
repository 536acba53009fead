import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { mockAgent } from '../support/mock-agent.ts'

test(
  'the app shows what each check and metric applied to, and edits a `when`',
  { timeout: 120_000 },
  async ({ app }) => {
    const agent = await mockAgent()
    const items = [
      { input: 'A refund', kind: 'billing', checks: [{ type: 'CONTAINS', label: 'Offers a credit', value: 'credit' }] },
      { turns: [{ user: 'Hello', checks: [{ type: 'LENGTH', max: 9 }] }, { user: 'Bye' }], kind: 'chat' },
      { input: 'Unchecked', kind: 'other' },
    ]
    const metrics = [{ type: 'NON_EMPTY', label: 'Answers', when: { kind: ['billing', 'chat'] } }]
    const file = app.describe({ url: agent.url, dataset: { name: 'cases', items }, metrics })
    const { url } = (await app.forge(['eval', file, '--json'])).json()
    const admin = await app.open()
    const { page } = admin

    await admin.visit(url)
    expect(await page.getByRole('list', { name: 'Metrics' }).innerText()).toMatch(
      /Answers\s+2 of 3 runs[^]*Offers a credit\s+1 of 3 runs[^]*Length check \(turn 1\)/,
    )
    await admin.inspect('job-checks')
    await page.getByRole('link', { name: 'Open run 3' }).click()
    await admin.sees('No metric or check applies to this item.')
    await admin.inspect('run-not-applicable')
    await page.keyboard.press('Escape')

    await admin.go('Evaluations', 'Profiles')
    await page.getByRole('link', { name: 'cases', exact: true }).click()
    await admin.press('New version')
    const field = page.getByLabel('Only for items with')
    expect(await field.inputValue()).toBe('kind: billing, chat')
    await field.fill('kind: other\nlevel: 2, 1')
    await admin.inspect('metric-when')
    await admin.press('Save version')
    await admin.sees('"level":["1","2"]')

    await admin.press('New version')
    await field.fill('')
    await page.getByText('More options').first().click()
    await page.getByLabel('Only where a check uses it').check()
    await admin.press('Save version')
    await admin.sees('Only if used')

    await admin.go('Datasets')
    await page.getByRole('link', { name: 'cases', exact: true }).click()
    await admin.sees('1 with turns · 2 with checks')
  },
)

import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { mockAgent } from '../support/mock-agent.ts'

test(
  'the app says what was read, what was never sent, and how lists were taken',
  { timeout: 120_000 },
  async ({ app }) => {
    const agent = await mockAgent(() => ({ type: 'message', content: [{ type: 'text', text: 'You idiot' }] }))
    const prompt = { name: 'topical', template: 'Say something about {{topic?}}' }
    const { url } = (await app.forge(['eval', app.describe({ url: agent.url, prompt }), '--json'])).json()
    const admin = await app.open()
    const { page } = admin

    await admin.go('Evaluations', 'Profiles')
    await admin.press('New profile')
    await admin.fill({ Name: 'Polite' })
    await admin.choose('Metric 1', 'CONTAINS')
    await page.getByLabel('Value', { exact: true }).fill('stupid\nidiot')
    await page.getByLabel('Each line is an entry of a list').check()
    await page.getByLabel('Negate').check()
    await admin.inspect('list-metric')
    await admin.press('Create')
    await admin.sees('["stupid","idiot"]')

    await admin.visit(url)
    const notes = page.getByRole('list', { name: 'Notes on the verdict' })
    expect(await notes.innerText()).toMatch(/The input was never sent to the agent[^]*Columns: the input is "input"/)
    await admin.inspect('job-notes')

    await admin.press('Run again')
    const warning = page.getByText("The items' input will never be sent")
    await warning.waitFor()
    await admin.inspect('unsent-input')
    await admin.choose('Prompt', '')
    await warning.waitFor({ state: 'detached' })
    await admin.choose('Profile', { label: 'Polite' })
    await admin.settled()
    await admin.press('Run')
    await admin.sees('Contains read a list of expected values entry by entry in 5 runs.')
    await admin.sees('5 of 5 runs did not pass')

    await admin.go('Agents')
    await admin.press('New agent')
    await admin.fill({ Name: 'Blocks', URL: agent.url })
    await admin.press('Try it')
    await admin.sees('Anthropic Messages')
    await admin.inspect('try-format')
  },
)

import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { mockAgent } from '../support/mock-agent.ts'

test(
  'a job shows where its runs broke, and a run shows its stages and spans',
  { timeout: 120_000 },
  async ({ app }) => {
    const agent = await mockAgent()
    const admin = await app.open()
    const { page } = admin
    const rowsOf = (name) => page.getByRole('list', { name, exact: true }).locator('> li')
    const openJob = async (...args) => page.goto(`/open/${(await app.forge(['eval', ...args, '--json'])).json().id}`)

    await app.forge(['init'])
    await openJob()
    await admin.follow('2 failed')
    expect(await rowsOf('Steps').last().textContent()).toContain('18 of 20')
    expect(page.url()).toContain('outcome=FAILED')

    await page
      .getByRole('link', { name: /^Open run/ })
      .last()
      .click()
    await admin.sees('calculate failed: "6 9" has no value.')
    expect(await rowsOf('Stages').count()).toBe(7)
    await admin.press(/^retrieval wordings/)
    await admin.sees('phrases/sum-of')
    await admin.press(/^execute_tool calculate/)
    await admin.sees('{"expression":"6 9","precedence":true}')
    await admin.inspect('run-debugger')

    await openJob(app.describe({ url: agent.url }, 'plain.yaml'))
    await admin.follow(/^Open run/)
    await page.getByText('No spans came for this run').click()
    await admin.sees(`OTEL_EXPORTER_OTLP_ENDPOINT=${app.url}`)
    expect(await rowsOf('Stages').filter({ hasText: 'Not instrumented' }).count()).toBe(3)
    await admin.inspect('run-uninstrumented')
  },
)

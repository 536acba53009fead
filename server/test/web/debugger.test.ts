import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { echoItems, mockAgent, never, tooMany } from '../support/mock-agent.ts'
import { otlpRequest, otlpSpan } from '../support/otlp.ts'

test(
  'a job shows where its runs broke, and a run shows its stages and spans',
  { timeout: 120_000 },
  async ({ app }) => {
    const agent = await mockAgent()
    const admin = await app.open()
    const { page } = admin
    const rowsOf = (name) => page.getByRole('list', { name, exact: true }).locator('> li')
    const openJob = async (...args) => admin.visit(`/open/${(await app.forge(['eval', ...args, '--json'])).json().id}`)

    await app.forge(['init'])
    await openJob()
    await admin.follow('4 failed')
    expect(await rowsOf('Steps').last().textContent()).toContain('36 of 40')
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

test(
  'a run shows what its attempts met, the stage that hung, and the tokens of its spans',
  { timeout: 120_000 },
  async ({ app }) => {
    const agent = await mockAgent((_body, { response, call }) => (call === 1 ? tooMany(response) : never()))
    app.describe({ url: agent.url, items: echoItems(1), retries: 0, timeoutMs: 500 })
    const job = (await app.forge(['eval', '--json'])).json()
    const traceId = agent.requests[0].headers.traceparent.split('-')[1]
    const model = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.usage.input_tokens': 120n,
      'gen_ai.usage.output_tokens': 8n,
    }
    const hung = { startTimeUnixNano: '1800000000005000000', endTimeUnixNano: '1800000003000000000' }
    const spans = [
      otlpSpan(traceId, 1, model),
      otlpSpan(traceId, 2, { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'orders' }, hung),
    ]
    const admin = await app.open()
    const { page } = admin
    const { projects } = await app.api('{ projects { nodes { id } } }')
    const { createApiKey } = await app.api(
      `mutation { createApiKey(input: { project: "${projects.nodes[0].id}", role: MEMBER }) { secret } }`,
    )
    await fetch(`${app.url}/v1/traces`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-api-key': createApiKey.secret },
      body: JSON.stringify(otlpRequest(spans)),
    })

    await admin.visit(`/open/${job.id}`)
    await admin.sees('Retried after 1 rate limit.')
    await admin.sees('128 tokens from spans')
    await admin.inspect('job-retried')
    await admin.follow(/^Open run/)
    await admin.sees('The call timed out while it was waiting for orders.')
    const stages = page.getByRole('list', { name: 'Stages', exact: true }).locator('> li')
    expect(await stages.filter({ hasText: 'Error' }).allTextContents()).toEqual([expect.stringContaining('Tools')])
    await admin.sees('120 in, 8 out, from its spans')
    expect(await page.locator('dt:text-is("Retried after") + dd').textContent()).toBe('1 rate limit')
    await page.getByText('from its spans').scrollIntoViewIfNeeded()
    await admin.inspect('run-timed-out')
  },
)

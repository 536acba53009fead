import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { echo, mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

test(
  'errors are retried, outputs judged under a preset, failures saved, and a model made an agent',
  { timeout: 180_000 },
  async ({ app }) => {
    const isJudging = ({ messages }) => messages[0].role === 'system'
    const provider = await mockProvider({
      chat: (body) =>
        isJudging(body)
          ? JSON.stringify({ reasoning: 'Too curt', score: body.messages[1].content.includes('item-3') ? 0.6996 : 1 })
          : 'From the model',
    })
    const agent = await mockAgent((body, { response, call }) =>
      call === 1 ? response.writeHead(500).end() : echo(body),
    )
    const providers = [
      { name: 'Judge', type: 'CUSTOM', url: provider.url, model: 'mock-model', prices: { input: 1, output: 1 } },
    ]
    const { url } = (
      await app.forge(['eval', app.describe({ url: agent.url, providers, retries: 0 }), '--json'])
    ).json()
    const admin = await app.open()
    const { page } = admin

    await admin.go('Evaluations', 'Profiles')
    await admin.press('New profile')
    await admin.fill({ Name: 'Judged' })
    await admin.choose('Add a preset', 'CONVERSATION')
    await admin.choose('Provider', { label: 'Judge · mock-model' })
    await admin.inspect('judge-profile')
    await admin.press('Create')
    await admin.sees(/Provider "Judge"/)
    expect(await page.getByRole('table', { name: 'Metrics' }).innerText()).not.toMatch(/exact.match|provider:|LLM_/i)

    await admin.visit(url)
    await admin.press('Retry 1 error')
    await admin.sees('Every run passed.')
    await admin.press('Re-score')
    await admin.choose('Profile', { label: 'Judged v1' })
    await admin.press('Re-score')
    await admin.sees('1 of 5 runs did not pass')
    await admin.sees('Judges cost')
    await admin.settled()
    await admin.inspect('judged-job')
    await admin.follow('Open run 4')
    await admin.sees('Too curt')
    const results = page.getByRole('list', { name: 'Results' })
    expect(await results.innerText()).toMatch(
      /0\.6996 \(threshold 0\.7\)\s+Failed[^]*Graded by Judge · mock-model\s+Rubric/,
    )
    await admin.sees(/^4 of 5$/)
    await admin.press('Next')
    await admin.sees('Item 5, trial 1')
    await page.keyboard.press('Escape')
    expect(agent.requests).toHaveLength(6)

    await admin.press(/^Save failures/)
    await admin.fill({ Name: 'Hard cases' })
    await admin.press(/^Save/)
    await admin.sees(/^1 item ·/)

    // The new dataset has no job, so it does not get the other one's judge.
    const chosen = (label) => page.getByLabel(label, { exact: true }).locator('option:checked').innerText()
    await admin.go('Overview')
    await admin.press('Run evaluation')
    await expect.poll(() => chosen('Profile')).toBe('Judged')
    const usual = await chosen('Dataset')
    await admin.choose('Dataset', { label: 'Hard cases' })
    await expect.poll(() => chosen('Profile')).toMatch(/^Default/)
    await admin.choose('Profile', { label: 'Judged' })
    await admin.choose('Profile', '')
    await admin.choose('Dataset', { label: usual })
    await admin.settled()
    expect(await chosen('Profile')).toMatch(/^Default/)
    await admin.press('Cancel')

    await admin.go('Agents')
    await admin.press('New agent')
    await admin.fill({ Name: 'Plain model' })
    await admin.choose('Protocol', 'MODEL')
    await admin.choose('Provider', { label: 'Judge · mock-model' })
    await admin.press('Try it')
    await admin.sees(/^From the model$/)
    await admin.inspect('model-agent')
    await admin.press('Create')
    await admin.follow('Judge')
    await page.getByRole('heading', { name: 'Judge' }).waitFor()
  },
)

import fs from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { answering, range } from '../support/builds.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

const SLOW = { timeout: 120_000 }

async function runner(app) {
  const agent = await mockAgent()
  function describe(version, { wrong, usage, ...settings } = {}) {
    agent.answer = answering({ wrong, usage })
    return app.describe({ url: agent.url, items: echoItems(20), agent: { version }, ...settings })
  }
  return { describe, run: async (...given) => (await app.forge(['eval', describe(...given), '--json'])).json() }
}

test('a check keeps the rules on screen, and its banner is its verdict', SLOW, async ({ app }) => {
  const { run } = await runner(app)
  const before = await run('cheap', { wrong: range(0, 10), usage: { cost: 0.01 } })
  const after = await run('dear', { usage: { cost: 1 }, gate: { baseline: before.id, costTolerance: 0.2 } })
  const admin = await app.open(after.comparison.url)
  const { page } = admin
  await admin.press('Save as a check')
  expect(await page.getByLabel('Cost tolerance (%)').inputValue()).toBe('20')
  await admin.fill({ Name: 'Cost' })
  await admin.press('Save')
  await page.getByRole('heading', { name: 'Cost', exact: true }).waitFor()
  await admin.sees(/^Failed\. Cost went from/)
  expect(await page.getByRole('list', { name: 'Other rules of the gate' }).innerText()).toMatch(/rose by 50 points/)
  await admin.inspect('failed-check')

  const { data } = await app.query(
    'mutation ($input: CreateBenchmarkInput!) { createBenchmark(input: $input) { url } }',
    { input: { project: 'support', name: 'Builds', axis: 'VERSION', jobIds: [before.id, after.id] } },
  )
  await admin.visit(data.createBenchmark.url)
  await admin.press('Cost')
  await admin.sees(/leads on cost/)
  await admin.press('Export')
  const download = page.waitForEvent('download')
  await page.getByRole('menuitem', { name: 'JSON' }).click()
  const { rankBy, entries } = JSON.parse(fs.readFileSync(await (await download).path(), 'utf8'))
  expect([rankBy, entries[0].job.id]).toEqual(['COST', before.id])

  await admin.go('Insights')
  await admin.sees(/a re-score adds only what its judges cost/)
  await admin.inspect('analytics-grades')
})

test('a reused run says so, and leads to the run that was made', SLOW, async ({ app }) => {
  const { run } = await runner(app)
  const first = await run('1', { usage: { cost: 0.01 } })
  const admin = await app.open(first.url)
  await admin.press('Run again')
  await admin.page.getByLabel(/^Reuse unchanged/).check()
  await admin.press('Run')
  await admin.sees(`Reused from an earlier job: 20 of 20 answers`)
  await admin.sees(/^Reused$/)
  await admin.follow('Open run 3')
  await admin.sees(/^This answer was reused/)
  await admin.inspect('reused-run')
  await admin.follow('the run that made the call')
  await admin.page.waitForURL(
    ({ pathname }) => /evaluations/.test(pathname) && pathname.includes(first.id.split(':')[1]),
  )
})

test('no row is called regressed between jobs with different metrics', SLOW, async ({ app }) => {
  const { run } = await runner(app)
  const items = echoItems(20).map((item, id) => ({ id, ...item }))
  const before = await run('1', { items })
  const after = await run('2', {
    items: items.with(19, { ...items[19], input: 'item-99' }),
    metrics: [{ type: 'EXACT_MATCH' }, { type: 'LENGTH', min: 7 }],
    gate: { baseline: before.id },
  })
  const admin = await app.open(after.comparison.url)
  await admin.sees('Not comparable')
  const changes = admin.page.getByRole('table', { name: 'Items' }).locator('tbody td:nth-child(2)')
  await expect.poll(() => changes.count()).toBe(20)
  expect(new Set(await changes.allInnerTexts())).toEqual(new Set(['Graded differently', 'Unchanged', 'Edited']))
  expect(await admin.page.getByText('Regressed').count()).toBe(0)
  await admin.inspect('not-comparable')
})

test('while a judge is down, the page and the CLI name it and give the range of the rate', SLOW, async ({ app }) => {
  const { describe } = await runner(app)
  const { url } = await mockProvider({ key: 'another-key' })
  const file = describe('1', {
    items: echoItems(12),
    wrong: range(0, 4),
    providers: [{ name: 'judge', type: 'OPENAI', url, apiKey: 'key-0123456789', model: 'grader' }],
    metrics: [{ type: 'EXACT_MATCH' }, { type: 'LLM_JUDGE', label: 'tone', provider: 'judge', rubric: 'Is kind' }],
  })
  const { stdout, stderr } = await app.forge(['eval', file])
  expect(stdout).toMatch(/The judge "tone" gave no grade[^]*Pass rate +between 0% and 66.7%, with 8 unscored/)
  const admin = await app.open(`/open/${/evaluation:\S+/.exec(stderr)[0]}`)
  await admin.sees(/^Failed\..*The judge "tone" gave no grade/)
  await admin.sees('0% – 66.7%')
  await admin.inspect('judge-down')
})

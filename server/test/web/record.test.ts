import { expect } from 'vitest'
import { test } from '../support/browser.ts'

const OUTAGE = 'Outage: the smaller pool answers 503 under normal load.'
const MARKUP = '<img src=x> Roots are worth it'

test('the record of the demo is read from every side', { timeout: 300_000 }, async ({ app }) => {
  await app.forge(['demo'])
  const admin = await app.open('/p/default/demo/agents')
  const { page } = admin
  const home = '/p/default/demo'
  const texts = (locator) =>
    expect.poll(async () => (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim()))
  const address = () => Object.fromEntries(new URL(page.url()).searchParams)
  async function paste(id) {
    await page.keyboard.press('Control+k')
    await page.getByPlaceholder('Search, or paste an id').fill(id)
    await page.getByRole('option', { name: `Open ${id}` }).click()
  }

  // The timeline, the memory and a decision.
  await texts(page.getByRole('row', { name: /Calculator/ })).toEqual([expect.stringContaining('Healthy')])
  await admin.follow('Calculator')
  await admin.sees('Rolled back from v4')
  await page.getByRole('button', { name: 'Promote Calculator v5' }).waitFor()
  const chart = page.getByRole('group', { name: /^Pass rate over time/ })
  await chart.press('ArrowLeft')
  await texts(chart.locator('[aria-live]')).toEqual([
    expect.stringMatching(/^Calculator v2 with Instructions v2.*88%/s),
  ])
  await chart.press('ArrowLeft')
  await texts(chart.locator('[aria-live]')).toEqual([expect.stringContaining('Calculator: Rolled back to v2')])
  await admin.tab('History')
  await admin.sees('v2 is active, and is older than the newest, v5.')
  const agentPage = page.url()
  const steps = page.getByRole('list', { name: 'Timeline' }).locator('> li')
  const promotion = steps.filter({ hasText: 'Promoted v4' })
  await texts(promotion.getByRole('listitem')).toEqual([
    expect.stringMatching(/^Failed .* Learned since/),
    expect.stringMatching(/^Passed .* Known at the time/),
  ])
  await promotion.getByRole('button', { name: 'Changes from v2' }).click()
  await page.reload()
  await texts(promotion.getByRole('group', { name: /capacity/i }).locator('ins')).toEqual(['6'])
  await admin.inspect('timeline')
  await admin.fill({ 'Search the reasons': '503 outage' })
  await texts(page.getByRole('list', { name: 'Memory' }).locator('blockquote')).toEqual([OUTAGE])
  await admin.follow('Calculator: Rolled back to v2')
  await admin.sees('Nothing. It still stands.')
  await admin.inspect('decision')
  const rollback = page.url().split('/').at(-1)
  expect(rollback).toMatch(/^decision:agent-version:.{36}:\d$/)

  await admin.visit(agentPage)
  await admin.follow('See the evidence')
  await admin.sees('Against v4, which it replaced')
  await admin.inspect('claim')
  await paste(rollback)
  await page.getByRole('heading', { name: 'Calculator: Rolled back to v2' }).waitFor()

  // From the outage to its precedent, and from there to an item that broke.
  await admin.go('Evaluations')
  await admin.follow('Failed')
  await page
    .getByRole('region', { name: 'On record' })
    .getByText(/calls errored/)
    .waitFor()
  const precedent = page.getByRole('table', { name: 'Precedents' }).getByRole('link', { name: /^Calculator v3/ })
  await precedent.waitFor()
  await admin.follow('Observation')
  await admin.press('Basis and references')
  await admin.sees('Medium confidence')
  await page.keyboard.press('Escape')
  await admin.inspect('observation')
  await admin.follow(/What it says of the versions/)
  await admin.sees('Failed.')
  await admin.inspect('evidence')
  await admin.follow(/^Evaluation Calculator v4/)
  await precedent.click()
  await admin.sees('Resolved.')
  await admin.inspect('precedent')
  await admin.follow(/^Evaluation Calculator v3/)
  await admin.press(/^Failed/)
  await admin.follow('Open run 49')
  await admin.sees('It broke in the job of Calculator v3 on Arithmetic v1, where the agent changed.')
  await admin.follow("This item's history")
  await page.getByRole('region', { name: 'Agent' }).getByText('A one-pass parser, to cut latency.').waitFor()
  await texts(page.getByRole('row', { name: /Broke here/ })).toEqual([
    expect.stringMatching(/^Failed .* Calculator v3/),
  ])
  await admin.inspect('blame')
  await admin.follow('Item 49')
  await admin.choose('History with', { label: 'Calculator' })
  await admin.sees('Fixed.')

  // The graph, by keyboard.
  await admin.go('Record', 'Graph')
  const node = (name) => page.getByRole('group', { name: 'Graph' }).getByRole('button', { name })
  await node('Dataset Healthy Arithmetic').press('Enter')
  await page.getByRole('list', { name: 'Impact' }).getByText('Instructions').waitFor()
  await page.keyboard.press('Escape')
  await expect.poll(() => page.evaluate(() => document.activeElement.textContent)).toMatch(/^Dataset.*Arithmetic$/)
  await node('Agent Healthy Calculator').click()
  await admin.follow('Centre here')
  await admin.press('Derived objects')
  await admin.choose('Depth', '1')
  await node(/^Organization/).waitFor({ state: 'detached' })
  await node('Decision Failed Calculator: promoted v4').waitFor()
  expect(address()).toMatchObject({ around: /agent:[\w-]+/.exec(agentPage)[0], depth: '1', derived: 'on' })
  await admin.inspect('graph')
  const hidden = () =>
    page
      .getByRole('group', { name: 'Graph' })
      .evaluate((box) => box.scrollWidth - box.clientWidth + box.scrollHeight - box.clientHeight)
  await expect.poll(hidden).toBe(0)
  for (let step = 0; step < 2; step++) await admin.press('Zoom in')
  expect(await hidden()).toBeGreaterThan(0)
  await node('7 evaluations of Calculator').press('Enter')
  await expect.poll(() => page.getByRole('list', { name: 'Members' }).getByRole('link').count()).toBe(7)
  await admin.follow('Open the full list')
  await expect.poll(() => page.getByRole('table', { name: 'Evaluations' }).locator('tbody tr').count()).toBe(7)
  const { project } = (await app.query('{ project(slug: "default/demo") { id } }')).data
  await paste(`model:${project.id}:lab%2Fsmall%3A8b`)
  await node('Model lab/small:8b').waitFor()

  // A promotion shows its evidence, and its reason is then found as knowledge.
  await admin.visit(agentPage)
  await admin.follow(/^Made v5/)
  await admin.press('Promote')
  const dialog = page.getByRole('dialog')
  await dialog.getByText('Improved.').waitFor()
  expect(await dialog.getByRole('link', { name: 'Compare' }).getAttribute('href')).toMatch(
    /compare\/.*against=evaluation:/,
  )
  await admin.fill({ Reason: MARKUP })
  await admin.press('Promote')
  await admin.sees('Calculator v5 is active.')
  await admin.go('Record')
  const decisions = page.getByRole('list', { name: 'Decisions' }).getByRole('listitem')
  await expect
    .poll(() => decisions.first().textContent())
    .toMatch(/promoted v5.*By Admin.*in place of v2.*v5 passes 96%/)
  await admin.inspect('decisions')
  await admin.fill({ 'Search names and reasons': '"no such reason"' })
  await admin.sees('No decision matches')
  await admin.tab('Knowledge')
  await admin.fill({ 'Search names and reasons': 'roots' })
  await texts(page.getByRole('list', { name: 'Knowledge' }).getByRole('listitem')).toEqual([
    expect.stringContaining(`Promoted v5 of Calculator. Why ${MARKUP} What came of it v5 passes 96%`),
  ])
  await admin.follow(/^Knowledge Calculator/)
  await admin.sees('What is known of Calculator')
  await admin.inspect('knowledge')

  await admin.go('Record', 'Registry')
  await admin.choose('Any kind', 'DECISION')
  await admin.choose('Newest first', 'OLDEST')
  await admin.choose('This project', 'all')
  await admin.fill({ 'Search the registry': 'calculator' })
  await texts(page.getByRole('table', { name: 'Registry' }).getByRole('link')).toEqual(
    ['created v1', 'promoted v2', 'promoted v4', 'rolled back to v2', 'promoted v5'].map(
      (deed) => `Calculator: ${deed}`,
    ),
  )
  await admin.inspect('registry')
  await admin.fill({ Tag: 'absent' })
  await admin.sees('Nothing matches')
  expect(address()).toEqual({ kind: 'DECISION', sort: 'OLDEST', scope: 'all', q: 'calculator', tag: 'absent' })

  await page.getByLabel('Tag').blur()
  for (const path of ['registry?kind=NOPE&sort=up&provider=x&after=1', 'evaluations?status=x', 'analytics?days=0']) {
    await admin.visit(`${home}/${path}`)
    await expect.poll(address).toEqual({})
    await admin.settled()
    expect(await page.getByText('This could not be loaded').count(), path).toBe(0)
  }

  await page.goto(`${home}/record/${rollback}9`)
  await admin.sees('There is no such decision')
})

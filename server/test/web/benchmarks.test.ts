import fs from 'node:fs'
import { expect } from 'vitest'
import { placeLabels } from '../../../web/src/pages/benchmarks/plot-layout.ts'
import { test } from '../support/browser.ts'
import { barrier, echoItems, mockAgent } from '../support/mock-agent.ts'

test('a matrix fills a leaderboard, which is edited, exported and deleted', async ({ app }) => {
  let held = Promise.resolve()
  const good = await mockAgent(({ input }) => held.then(() => ({ output: input, usage: { cost: 0.02 } })))
  const poor = await mockAgent(({ input }) => ({ output: input.endsWith('1') ? input : 'no' }))
  for (const [name, { url }] of Object.entries({ good, '<b>poor</b>': poor })) {
    app.describe({ url, agent: { name }, items: echoItems(12) })
    await app.forge(['eval'])
  }
  const admin = await app.open()
  const { page } = admin
  const rows = page.getByRole('table', { name: 'Leaderboard' }).locator('tbody tr')
  const texts = async () => (await rows.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim())
  const ranks = async () => (await texts()).map((text) => text.split(' v1')[0])

  async function downloaded(click) {
    const [download] = await Promise.all([page.waitForEvent('download'), click()])
    return fs.readFileSync(await download.path(), 'utf8')
  }

  await admin.go('Evaluations', 'Reports')
  await admin.sees('No report has been taken yet')
  await admin.go('Evaluations', 'Benchmarks')
  await page.getByRole('main').getByRole('link', { name: 'gallery' }).waitFor()

  const { open, opened } = barrier()
  held = opened
  await admin.press('Run a matrix')
  await admin.fill({ Name: 'Bake-off', Trials: '2' })
  await admin.sees('That makes 1 job and 24 calls')
  await admin.press('Another agent')
  await admin.sees('That makes 2 jobs and 48 calls')
  await admin.fill({ Trials: '1' })
  await admin.inspect('matrix')
  await admin.press('Run')
  await admin.sees('0 of 12 runs')
  open()
  await admin.sees('good v1 leads on pass rate, at 100%.')
  expect(await ranks()).toEqual(['1 good', '2 <b>poor</b>'])
  expect(
    await rows
      .nth(1)
      .getByRole('link', { name: /^Compare/ })
      .getAttribute('href'),
  ).toMatch(/compare\/evaluation.+against=evaluation/)

  await admin.press('Add jobs')
  await page.getByRole('checkbox', { name: /^good/ }).check()
  await admin.press('Add')
  await expect.poll(ranks).toEqual(['1 shared good', '1 shared good', '3 <b>poor</b>'])

  await admin.press('Cost')
  await admin.sees('Cost: not reported for every run.')
  expect(new URL(page.url()).search).toBe('?by=cost')
  await admin.sees('Left out: 1 job whose cost was not reported')
  const plot = page.getByRole('group', { name: /^Pass rate against cost/ })
  await plot.press('End')
  await expect.poll(() => plot.locator('[aria-live]').innerText()).toMatch(/^good v1.*at \$0.02, on the frontier/)
  await admin.inspect('benchmark')
  await page.setViewportSize({ width: 768, height: 1024 })
  expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0)
  await page.setViewportSize({ width: 1440, height: 900 })

  await admin.press('Remove good v1 · job 1')
  await admin.press('Remove')
  await expect.poll(() => rows.count()).toBe(2)
  await admin.press('Edit')
  await admin.fill({ Name: 'Finals' })
  await admin.press('Save')
  await page.getByRole('heading', { name: 'Finals', exact: true }).waitFor()
  await admin.press('Export')
  const csv = await downloaded(() => page.getByRole('menuitem', { name: 'CSV' }).click())
  expect(csv).toContain('1,good v1,evaluation:')

  await admin.go('Evaluations', 'Reports')
  expect(await downloaded(() => admin.press('Download again'))).toBe(csv)
  await expect.poll(() => page.getByRole('row', { name: /Finals Benchmark CSV Admin/ }).count()).toBe(2)
  await page.keyboard.press('Control+k')
  await page.getByPlaceholder('Search, or paste an id').fill('finals')
  await page
    .getByRole('option', { name: /^Finals.*report/i })
    .first()
    .click()
  const record = page.getByRole('region', { name: 'Report' })
  await record.getByText('Admin').waitFor()
  await admin.inspect('reports')
  await record.getByRole('link', { name: 'Finals' }).click()

  await admin.press('Delete')
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click()
  await admin.sees('No benchmark yet')
  await admin.press('From existing jobs')
  await admin.fill({ Name: 'Poor only', 'Search jobs': 'poor' })
  await expect.poll(() => page.getByRole('checkbox').count()).toBe(2)
  await page.getByRole('checkbox').first().check()
  await admin.press('Create')
  await admin.sees('No job reported its cost for every run.')
})

test('a plot names one of a heap of points, and puts each name right beside its point', () => {
  const heap = Array.from({ length: 20 }, (_, index) => ({ x: 200, y: 100 + index / 4, label: `heaped ${index}` }))
  const points = [...heap, { x: 395, y: 5, label: 'in the corner' }]
  expect(placeLabels(points, { left: 0, top: 0, width: 400, height: 300 }).filter(Boolean)).toEqual([
    { text: 'heaped 0', x: 209, y: 94, textAnchor: 'start' },
    { text: 'in the corner', x: 386, y: 19, textAnchor: 'end' },
  ])
})

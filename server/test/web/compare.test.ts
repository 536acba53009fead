import fs from 'node:fs'
import path from 'node:path'
import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { mockAgent } from '../support/mock-agent.ts'

const listItems = (length) =>
  Array.from({ length }, (_, i) => ({
    input: `question ${i}`,
    expected: 'the answer is yes',
    topic: i < 15 ? 'refunds' : `other ${i % 3}`,
  }))

/** The first build gets the last two items wrong. The second gets those right, and the refunds wrong. */
async function twoBuilds(app, length = 60) {
  let isRight = (i) => i < length - 2
  const { url } = await mockAgent(({ input }) => ({
    output: isRight(Number(input.split(' ')[1])) ? 'the answer is yes' : 'the answer is <b>no</b>',
  }))
  const run = async (version, flags = []) =>
    (
      await app.forge(['eval', app.describe({ url, items: listItems(length), agent: { version } }), '--json', ...flags])
    ).json()
  const before = await run('good')
  isRight = (i) => i >= 15
  return { before, after: await run('bad', ['--baseline', 'active']), admin: await app.open() }
}

test(
  'the compare page leads from the verdict to each changed item, by keyboard too',
  { timeout: 120_000 },
  async ({ app }) => {
    const { after, admin } = await twoBuilds(app, 104)
    const { page } = admin
    const rows = page.getByRole('table', { name: 'Items' }).locator('tbody tr')
    const panel = page.getByRole('region', { name: 'Item', exact: true })

    await page.goto(after.comparison.url)
    await admin.sees(/fell by 12.5 points.*15 got worse and 2 better/)
    await expect.poll(() => rows.count()).toBe(100)
    expect(
      (await rows.allInnerTexts()).map((row) => /Regressed|Improved|Unchanged/.exec(row)[0]).slice(14, 18),
    ).toEqual(['Regressed', 'Improved', 'Improved', 'Unchanged'])
    await admin.inspect('compare')

    for (const key of ['j', 'j', 'j', 'k', 'Enter']) await page.keyboard.press(key)
    await panel.getByText('question 1', { exact: true }).waitFor()
    expect((await panel.locator('mark').allInnerTexts()).join('')).toBe('yes<b>no</b>')
    await admin.inspect('compared-item')
    await page.keyboard.press('j')
    await panel.getByText('question 2', { exact: true }).waitFor()
    await page.keyboard.press('Escape')
    await expect.poll(() => page.evaluate(() => document.activeElement.ariaLabel)).toBe('Open item 3')

    await admin.follow('Open item 98')
    await panel.getByText('100 of 104').waitFor()
    await page.keyboard.press('j')
    await panel.getByText('101 of 104').waitFor()
    await admin.sees('Items 101 to 104 of 104, the end of the list.')
    await panel.getByRole('button', { name: 'Previous' }).click()
    await panel.getByText('100 of 104').waitFor()
    await page.keyboard.press('Escape')
    await expect.poll(() => page.evaluate(() => document.activeElement.ariaLabel)).toBe('Open item 98')
    await page.keyboard.press('j')
    await expect.poll(() => page.evaluate(() => document.activeElement.ariaLabel)).toBe('Open item 99')

    await admin.press(/^Improved/)
    await expect.poll(() => rows.count()).toBe(2)
    await page.reload()
    await expect.poll(() => rows.count()).toBe(2)
    await admin.press(/^All items/)
    await admin.press(/topic = refunds/)
    await expect.poll(() => rows.count()).toBe(15)
    await page.setViewportSize({ width: 768, height: 1024 })
    expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0)

    await admin.follow('Swap')
    await admin.sees(/rose by 12.5 points/)
    await admin.press('Save as a check')
    await admin.fill({ Name: 'Rollback', 'Most regressed items': '1' })
    await admin.press('Save')
    await admin.sees('2 items went from passing to failing, more than the 1 allowed.')
    await admin.press('Edit')
    await admin.fill({ 'Most regressed items': '2' })
    await admin.press('Save')
    await admin.sees('within the 2 allowed')
    await admin.go('Evaluations', 'Regression checks')
    await admin.sees('Rollback')
    await admin.inspect('checks')
    await admin.follow('Rollback')
    await admin.press('Delete')
    await admin.press('Delete')
    await admin.sees('No regression check yet')
  },
)

test(
  'the overview shows a regression, and a job takes its baseline from a file',
  { timeout: 120_000 },
  async ({ app }) => {
    const { before, admin } = await twoBuilds(app)
    const { page } = admin
    await admin.sees(/Its newest job failed, with a version that is not active/)
    const regressions = page.getByRole('table', { name: 'Regressions' })
    await expect.poll(() => regressions.locator('tbody tr').count()).toBe(1)
    await regressions.getByRole('link').first().click()
    await admin.follow(/^bot v2/)

    const file = path.join(app.folder, 'baseline.json')
    fs.writeFileSync(file, (await app.forge(['export', before.id, '--format', 'json'])).stdout)
    await admin.press('Run again')
    await page.getByLabel('Baseline', { exact: true }).click()
    await page.getByRole('option', { name: 'An exported file…' }).click()
    await page.getByLabel('Baseline file').setInputFiles(file)
    await admin.sees('Uploaded.')
    await page.getByText('More rules for the gate').click()
    await admin.fill({
      'Floors for single metrics': 'NON_EMPTY: 100',
      'Floors for slices': 'topic = refunds: 98\n{"topic": ["other 0", "other 1"]}: 90',
    })
    await page.getByRole('dialog').getByText('Slices', { exact: true }).click()
    await admin.fill({ 'Columns to give the pass rate by': 'topic' })
    await admin.inspect('run-slices')
    await admin.press('Run')
    await admin.sees('The pass rate of Non empty is 100% (60 of 60), which meets the floor of 100%.')
    await admin.sees('The pass rate where topic = refunds is 0% (0 of 15), under the floor of 98%.')
    await admin.sees('The pass rate where topic = other 0 or other 1 is 100% (30 of 30), which meets the floor of 90%.')
    const slices = (column) => page.getByRole('list', { name: `Pass rate by ${column}` }).getByRole('listitem')
    expect(await slices('topic').first().innerText()).toMatch(/^refunds\s+15 items\s+0%\s*0\D+20\.4%$/)
    await page.getByLabel('Pass rate by…').selectOption('expected')
    expect(await slices('expected').innerText()).toMatch(/^the answer is yes\s+60 items\s+75%/)
    await admin.inspect('job-slices')
    await admin.follow('Compare')
    await admin.sees('Imported from baseline.json')
    await admin.sees(/15 got worse and 2 better/)

    await page.getByRole('combobox', { name: 'Baseline' }).click()
    const choices = page.getByRole('listbox', { name: 'Jobs' }).getByRole('option')
    await expect.poll(() => choices.count()).toBe(2)
    await page.keyboard.type('v1')
    await expect
      .poll(() => choices.allInnerTexts())
      .toEqual([expect.stringMatching(/bot v1 \(good\)[^]*(Profile |Default metrics)/)])
    await admin.inspect('job-picker')
    await page.keyboard.press('Enter')
    await page.waitForURL(`**?against=${before.id}`)

    await admin.go('Evaluations')
    await admin.fill({ 'Search evaluations': 'bad' })
    await expect.poll(() => page.getByRole('table', { name: 'Evaluations' }).locator('tbody tr').count()).toBe(2)
  },
)

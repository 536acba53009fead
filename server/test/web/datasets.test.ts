import fs from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { workbook } from '../support/files.ts'
import { mockAgent } from '../support/mock-agent.ts'

test('a dataset is previewed, imported, edited, exported and pasted back', { timeout: 180_000 }, async ({ app }) => {
  await app.forge(['eval', app.describe({ url: (await mockAgent()).url })])
  const admin = await app.open()
  const { page } = admin
  let uploads = 0
  page.on('request', (request) => request.url().includes('/uploads') && uploads++)

  await admin.go('Datasets')
  await admin.press('New dataset')
  await admin.fill({ Name: 'Refunds' })
  const rows = [['Refund cases'], ['case', 'gold', 'city'], ['你好 🙂', '007', 'Oslo'], ['=1+1', 2], ['third', 3]]
  await admin.attach('refunds.xlsx', await workbook({ Notes: [['Read me']], Cases: rows }))
  await admin.choose('Sheet', 'Cases')
  await admin.sees('Choose the column that holds the input.')
  await admin.choose('Input column', { label: 'case' })
  await admin.choose('Expected column', { label: 'gold' })
  await page.getByRole('table', { name: 'First items' }).getByText('Expected (gold)').waitFor()
  await admin.inspect('dataset-preview')
  await admin.press('Create')
  await admin.sees('3 items')
  expect(uploads).toBe(1)

  await admin.follow('Open item 1')
  await admin.press('Edit')
  await admin.fill({ Expected: '008' })
  await admin.inspect('item-editor')
  await admin.press('Save version')
  await admin.sees('Saved as v2.')
  await page.getByRole('table', { name: 'Items' }).getByText('008').waitFor()
  await admin.press('Remove item 3')
  await admin.press('Remove item')
  await admin.sees('Saved as v3.')
  await admin.sees('2 items')
  await admin.settled()
  await admin.press('Add item')
  await admin.fill({ Input: 'fourth', city: 'Lima' })
  await admin.press('Save version')
  await admin.sees('Saved as v4.')
  await admin.sees('Lima')
  await admin.inspect('items')

  const downloading = page.waitForEvent('download')
  await admin.press('Export CSV')
  const text = fs.readFileSync(await (await downloading).path(), 'utf8')
  expect(text).toBe(`\ufeffcase,gold,city\r\n"你好 🙂","008","Oslo"\r\n"'\u2060=1+1","2",\r\n"fourth",,"Lima"\r\n`)
  const id = new URL(page.url()).searchParams.get('version')
  expect((await app.forge(['export', id, '--format', 'csv'])).stdout).toContain('"fourth",,"Lima"')

  await admin.press('New version')
  await admin.press('Paste instead')
  await admin.fill({ 'Pasted items': text })
  await page.getByRole('table', { name: 'First items' }).waitFor()
  await admin.inspect('dataset-paste')
  await admin.press('Save version')
  await admin.sees('That is the same as v4')
})

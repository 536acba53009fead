import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { mockAgent } from '../support/mock-agent.ts'

test('what a user chose or typed is never replaced unnoticed', { timeout: 120_000 }, async ({ app }) => {
  const agent = await mockAgent(() => ({ output: 'x'.repeat(1_000_000) }))
  const job = (await app.forge(['eval', app.describe({ url: agent.url }), '--json'])).json()
  const admin = await app.open()
  const { page } = admin
  const chosen = (label) => page.getByRole('dialog').getByLabel(label, { exact: true })

  await admin.go('Datasets')
  await admin.press('New dataset')
  await admin.press('Paste instead')
  await admin.fill({ Name: 'Pasted', 'Pasted items': 'question,answer,rule\na,b,c' })
  await admin.choose('Expected column', { label: 'rule' })
  await admin.fill({ 'Pasted items': 'question,answer,rule\na,b,edited' })
  await page.getByRole('table', { name: 'First items' }).getByText('edited').waitFor()
  expect(await chosen('Expected column').inputValue()).toBe('=rule')

  const errors = [{ message: 'The server cannot reach its database. Try again.', extensions: { code: 'UNAVAILABLE' } }]
  for (const [text, fail] of Object.entries({
    'The server cannot be reached. Trying again': (route) => route.abort(),
    'The server cannot reach its database. Trying again': (route) => route.fulfill({ status: 503, json: { errors } }),
  })) {
    await page.route('**/graphql', fail)
    await page.evaluate(() => window.dispatchEvent(new Event('focus')))
    const note = page.getByText(text).first()
    await note.waitFor()
    await page.unroute('**/graphql')
    await note.waitFor({ state: 'detached' })
    expect(await chosen('Name').inputValue()).toBe('Pasted')
  }
  await admin.press('Create')
  await admin.sees('1 item')

  await app.query(`mutation { archiveArtifact(id: "${job.datasetVersion.dataset.id}") { id } }`)
  await page.goto(job.url)
  await admin.follow('Open run 1')
  await admin.sees('The first 50,000 of 1,000,000 characters')
  await page.keyboard.press('Escape')
  await admin.press('Run again')
  expect(await chosen('Dataset').locator(':checked').innerText()).toMatch(/no longer active/)
  await expect.poll(() => chosen('Dataset version').inputValue(), { timeout: 20_000 }).toBe(job.datasetVersion.id)

  // The script of this page is not loaded yet.
  await page.keyboard.press('Escape')
  await page.route('**/*', (route) => route.abort())
  await admin.go('Insights')
  await admin.sees('Check that Forge is running.')
})

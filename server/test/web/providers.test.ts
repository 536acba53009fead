import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

const KEY = 'sk-the-right-key-0123456789'

test('a provider is tested, added, edited, switched off and deleted', { timeout: 180_000 }, async ({ app }) => {
  await app.forge(['eval', app.describe({ url: (await mockAgent()).url })])
  const provider = await mockProvider({ key: KEY, models: ['small-model', 'large-model'] })
  const admin = await app.open()
  const { page } = admin

  await admin.go('Settings', 'Providers')
  await admin.sees('No provider yet')
  await admin.press('New provider')
  await admin.choose('Type', 'AWS_BEDROCK')
  await admin.fill({ Region: 'eu-west-1' })
  await admin.choose('Type', 'CUSTOM')
  await admin.fill({ Name: 'Local models', 'Base URL': provider.url, 'API key': 'sk-a-wrong-key' })
  await admin.press('Test connection')
  await admin.press('Approve and go on')
  await admin.sees('Incorrect API key provided: Bearer [secret]')
  await admin.fill({ 'API key': KEY })
  await admin.press('Test connection')
  await admin.sees(/^Connected$/)
  await admin.fill({ 'API key': 'sk-another' })
  await page.getByText(/^Connected$/).waitFor({ state: 'detached' })
  await admin.fill({ 'API key': KEY })
  await admin.press('List models')
  await admin.press('small-model')
  await page.getByText('Prices, rate limit and headers').click()
  await admin.fill({ 'Input price': '0.5' })
  await admin.inspect('provider-new')
  await admin.press('Create')
  await admin.sees('Give both the input price and the output price')
  await admin.fill({ 'Output price': '1.5' })
  await admin.press('Create')
  await admin.sees('$0.50 in, $0.50 cached and $1.50 out')

  await admin.press('Edit')
  await admin.fill({ Name: 'Our models' })
  await admin.press('Save')
  await page.getByRole('heading', { name: 'Our models' }).waitFor()
  await admin.press('Test connection')
  await admin.sees(/^Connected$/)
  await admin.sees(`GET ${provider.url}/models`)
  await admin.inspect('provider')
  expect(await page.content()).not.toContain(KEY)

  // Another port is another origin, which the stored key does not follow.
  const moved = await mockProvider({ key: KEY })
  await admin.press('Edit')
  await admin.fill({ 'Base URL': moved.url })
  await admin.sees('Enter it again, or another, for the new address.')
  await admin.press('Save')
  const lacksKey = () => page.getByLabel('API key').evaluate((field) => field.validity.valueMissing)
  expect(await lacksKey()).toBe(true)
  await admin.inspect('provider-moved')
  await page.getByLabel('The new address needs no key').check()
  expect(await lacksKey()).toBe(false)
  await admin.fill({ 'API key': KEY })
  await admin.press('Save')
  await admin.press('Approve and go on')
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  await admin.sees(moved.url)
  await admin.press('Test connection')
  await admin.sees(/^Connected$/)

  await admin.press('Switch off')
  await admin.sees('No job can start with it')
  const id = /provider:[\w-]+/.exec(page.url())[0]
  await admin.go('Settings', 'Providers')
  await page.getByRole('row', { name: /Our models Off OpenAI-compatible small-model .*…6789/ }).waitFor()
  await admin.inspect('providers')

  await admin.visit(`/open/${id}`)
  await admin.press('Remove key')
  await admin.press('Remove key')
  await admin.sees('None for this URL')
  await admin.press('Delete')
  await admin.press('Delete')
  await admin.sees('No provider yet')
})

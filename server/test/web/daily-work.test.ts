import fs from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { echo, echoItems, mockAgent, never, parseJsonl } from '../support/mock-agent.ts'

test('artifacts are made, versioned, compared, edited and retired', { timeout: 180_000 }, async ({ app }) => {
  await app.forge(['eval', app.describe({ url: (await mockAgent()).url })])
  const admin = await app.open()
  const { page } = admin

  await admin.go('Prompts')
  await admin.press('New prompt')
  await admin.fill({ Name: 'Tone', Template: 'Answer this briefly and kindly: {{input}}' })
  await admin.press('Create')
  await admin.press('New version')
  await admin.fill({ Template: 'Answer this fully and kindly: {{input}}' })
  await admin.press('Save version')
  await page.getByRole('region', { name: 'Version 2' }).waitFor()
  await admin.choose('Preview with', { label: 'cases' })
  await admin.fill({ Item: '3' })
  await admin.sees('Answer this fully and kindly: item-2')
  await admin.choose('Compare with', { label: 'Changes from v1' })
  expect([await page.locator('del').innerText(), await page.locator('ins').innerText()]).toEqual(['briefly', 'fully'])
  await admin.press('Promote')
  await admin.sees('No job has measured it.')
  await admin.fill({ Reason: 'Trying it' })
  await admin.press('Promote')
  await admin.sees('It is active. No job has measured it.')

  await admin.tab('Settings')
  await page.getByLabel('Tags').waitFor()
  const id = /prompt:[\w-]+/.exec(page.url())[0]
  await app.query(`mutation { updateArtifact(id: "${id}", input: { revision: 1, name: "Theirs" }) { id } }`)
  await admin.fill({ Name: 'Ours' })
  await admin.press('Save')
  await admin.sees('First choose how to go on')
  await admin.press('Load their changes')
  await admin.fill({ Tags: 'one, two' })
  await admin.press('Save')
  await page.getByRole('heading', { name: 'Theirs one two' }).waitFor()
  await admin.press('Archive')
  await admin.press('Archive')
  await admin.sees('It takes no new version or job')
  await admin.press('Delete')
  await admin.press('Delete')
  await admin.sees('No prompt yet')

  await admin.go('Evaluations', 'Profiles')
  await admin.press('New profile')
  await admin.fill({ Name: 'Strict' })
  await admin.press('Add a metric')
  await admin.choose('Metric 2', 'REGEX_MATCH')
  await admin.fill({ Pattern: '(?=a)' })
  await admin.press('Create')
  await admin.sees('Regex match cannot run')
  await admin.fill({ Pattern: '^item' })
  const [weight, moreOptions] = [page.getByLabel('Weight').last(), page.getByText('More options').last()]
  await moreOptions.click()
  await weight.fill('-1')
  await moreOptions.click()
  await admin.press('Create')
  await admin.sees(/^Must be/)
  expect(await weight.evaluate((field) => field === document.activeElement)).toBe(true)
  expect(await weight.getAttribute('aria-invalid')).toBe('true')
  await weight.fill('1')
  await page.getByLabel('Negate').last().check()
  await admin.press('Create')
  await admin.sees('Negate')
  await admin.press('New version')
  await admin.press('Save version')
  await admin.sees('That is the same as v1')

  await admin.go('Datasets')
  await admin.follow('cases')
  await admin.press('New version')
  await admin.attach('next.csv', 'case,gold\nitem-0,changed\n007,9007199254740993\n')
  await admin.choose('Input column', { label: 'case' })
  await admin.choose('Expected column', { label: 'gold' })
  await admin.sees('Expected (gold)')
  await admin.press('Save version')
  await admin.sees('Saved as v2.')
  await admin.sees('9007199254740993')
  await admin.choose('Compare with', { label: 'Changes from v1' })
  await admin.sees('6 items changed from v1.')

  await admin.go('Agents')
  await admin.follow('bot')
  await admin.tab('Settings')
  await admin.choose('Framework', 'LANGGRAPH')
  await admin.choose('Visibility', 'PRIVATE')
  await admin.press('Save')
  await page.getByRole('heading', { name: 'bot Private' }).waitFor()

  await admin.go('Settings')
  await admin.press('New key')
  await admin.fill({ Name: 'CI' })
  await admin.press('Create key')
  const remote = {
    FORGE_URL: app.url,
    FORGE_API_KEY: await page.getByLabel('API key', { exact: true }).inputValue(),
  }
  expect((await app.forge(['query', '{ viewer { name } }'], remote)).json().data.viewer.name).toBe('CI')
  await admin.press('Done')
  await admin.press('Revoke')
  await admin.press('Revoke')
  await admin.sees('Revoked')
  expect((await app.forge(['query', '{ viewer { name } }'], remote)).code).toBe(2)
})

test('a long job is cancelled, resumed, scrolled, searched and exported', { timeout: 180_000 }, async ({ app }) => {
  const agent = await mockAgent((body, { call }) => (call > 500 ? never() : echo(body)))
  const running = app.forge(['eval', app.describe({ url: agent.url, items: echoItems(5000) }), '--json'])
  await expect.poll(() => agent.requests.length).toBeGreaterThan(500)
  const admin = await app.open()
  const { page } = admin

  await admin.follow('Running')
  await admin.press('Cancel job')
  await admin.press('Stop the job')
  await admin.sees('The job was cancelled.')
  const { url } = (await running).json()
  agent.answer = echo
  await admin.press('Resume')
  await admin.sees('Every run passed.')

  await page.goto(url)
  await admin.sees('5,000 runs')
  const table = page.getByRole('table', { name: 'Runs' })
  // The execution graph gives that count too, before the table has its rows.
  await table.getByRole('link', { name: 'Open run 1', exact: true }).waitFor()
  await expect.poll(() => table.evaluate((element) => element.scrollHeight)).toBeGreaterThan(100_000)
  await table.evaluate((element) => element.scrollTo(0, element.scrollHeight))
  await admin.follow('Open run 4999')
  expect(await table.getByRole('row').count()).toBeLessThan(60)
  await admin.sees('Item 4999, trial 1')
  await page.keyboard.press('j')
  await admin.sees('Item 5000, trial 1')
  await page.keyboard.press('Escape')
  await admin.fill({ 'Search runs': '4242' })
  await admin.sees(/^1 run$/)
  expect(new URL(page.url()).search).toBe('?q=4242')

  await admin.press('Export')
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('menuitem', { name: 'JSON Lines' }).click(),
  ])
  expect(parseJsonl(fs.readFileSync(await download.path(), 'utf8'))).toHaveLength(5000)

  await admin.press(/^Admin/)
  const [playground] = await Promise.all([
    page.waitForEvent('popup'),
    page.getByRole('menuitem', { name: "This page's query" }).click(),
  ])
  await expect.poll(() => playground.locator('.graphiql-query-editor').innerText()).toMatch(/evaluation:/)
  await playground.locator('.graphiql-execute-button').click()
  await expect.poll(() => playground.locator('.result-window').innerText()).toMatch(/COMPLETED/)

  await page.keyboard.press('Control+k')
  await page.getByPlaceholder('Search, or paste an id').fill('case')
  await page.getByRole('option', { name: /cases/ }).waitFor()
  await page.keyboard.press('Enter')
  await admin.sees('5,000 items')
})

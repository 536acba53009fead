import { expect } from 'vitest'
import { test } from '../support/browser.ts'

test('each address opens its page, under its entry of the sidebar', async ({ app }) => {
  await app.forge(['init'])
  const { id, agent } = (await app.forge(['eval', '--json'])).json()
  const { page, visit, settled, press, go } = await app.open()
  const sidebar = page.getByRole('navigation', { name: 'Pages' })
  expect(await sidebar.getByRole('link').count()).toBeLessThanOrEqual(10)

  for (const [path, heading, area] of [
    ['', /example/i, 'Overview'],
    ['agents', 'Agents', 'Agents'],
    [`agents/${agent.id}`, 'calculator', 'Agents'],
    ['prompts', 'Prompts', 'Prompts'],
    ['datasets', 'Datasets', 'Datasets'],
    ['profiles', 'Profiles', 'Evaluations'],
    ['evaluations', 'Jobs', 'Evaluations'],
    [`evaluations/${id}`, 'calculator', 'Evaluations'],
    [`evaluations/${id}/investigation`, 'calculator', 'Evaluations'],
    [`compare/${id}`, 'calculator', 'Evaluations'],
    ['gallery', 'New evaluation', 'Evaluations'],
    ['checks', 'Regression checks', 'Evaluations'],
    ['benchmarks', 'Benchmarks', 'Evaluations'],
    ['reports', 'Reports', 'Evaluations'],
    ['analytics', 'Analytics', 'Insights'],
    ['advisor', 'Advice', 'Insights'],
    ['patterns', 'Patterns', 'Insights'],
    ['knowledge', 'Decisions', 'Record'],
    ['registry', 'Registry', 'Record'],
    ['graph', 'Graph', 'Record'],
    ['brok', 'Brok', undefined],
    ['providers', 'Providers', 'Settings'],
    ['settings', /example/i, 'Settings'],
    ['/o/default', /default/i, 'Settings'],
    ['/projects', 'All projects', 'Settings'],
    ['/account', 'Your account', 'Settings'],
  ]) {
    await visit(path.startsWith('/') ? path : `/p/default/example/${path}`)
    await settled()
    expect(await page.getByRole('heading', { level: 1 }).innerText(), path).toMatch(heading)
    expect(await sidebar.locator('[aria-current]').evaluateAll((all) => all.map(({ title }) => title))).toEqual(
      area ? [area] : [],
    )
  }

  await page.setViewportSize({ width: 390, height: 844 })
  await press('Menu')
  await go('Agents')
  expect([page.url().endsWith('/agents'), await sidebar.isVisible()]).toEqual([true, false])
})

test('the palette finds settings, providers and organizations, and gives the focus back', async ({ app }) => {
  await app.forge(['init'])
  await app.forge(['eval'])
  const [{ id }] = (await app.api('{ projects { nodes { id } } }')).projects.nodes
  await app.api(
    `mutation { createProvider(project: "${id}", input: { name: "House models", type: OPENAI, apiKey: "sk-0123456789" }) { id } }`,
  )
  const { page, settled } = await app.open()
  await settled()
  const agents = page.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name: 'Agents' })
  const box = page.getByPlaceholder('Search, or paste an id')
  await agents.focus()
  await page.keyboard.press('Control+k')
  for (const [typed, best] of Object.entries({
    house: 'House models',
    default: 'Default',
    'api key': 'API keys',
    members: 'Members',
    invite: 'Invite someone',
    audit: 'Audit log',
    password: 'Change password',
    'sign out': 'Sign out',
    evaluations: 'Jobs',
  })) {
    await box.fill(typed)
    await expect.poll(() => page.getByRole('option', { selected: true }).innerText()).toContain(best)
  }
  await page.keyboard.press('Escape')
  await expect.poll(() => agents.evaluate((link) => link === document.activeElement)).toBe(true)

  await page.keyboard.press('Control+k')
  await box.fill('audit')
  await page.keyboard.press('Enter')
  await page.getByRole('table', { name: 'Audit log' }).waitFor()
  await expect.poll(() => page.evaluate(() => document.activeElement.id)).toBe('main')
})

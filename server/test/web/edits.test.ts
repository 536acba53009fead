import { randomUUID } from 'node:crypto'
import { expect } from 'vitest'
import { PASSWORD, test } from '../support/browser.ts'
import { barrier, mockAgent } from '../support/mock-agent.ts'

async function newProject(app, name, organizationId?) {
  organizationId ??= (await app.api('{ organization(slug: "default") { id } }')).organization.id
  const { createProject } = await app.api(
    `mutation { createProject(input: { organizationId: "${organizationId}", name: "${name}" }) { id } }`,
  )
  return createProject.id
}

const isOperation = (route, name) => route.request().postDataJSON()?.operationName === name

/** The server carries out the next such operation, and the page never hears of it. */
async function loseReply(page, name) {
  let isLost = false
  await page.route('**/graphql', async (route) => {
    if (isLost || !isOperation(route, name)) return route.fallback()
    isLost = true
    await route.fetch()
    await route.abort()
  })
}

const refocus = (page) => page.evaluate(() => window.dispatchEvent(new Event('focus')))
const question = (page) => page.getByRole('alertdialog')
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.name ?? '')
const pictured = (person, name) => process.env.FORGE_SCREENSHOTS && person.inspect(name)

test('an edit is for what was on screen, and nothing typed is lost', { timeout: 180_000 }, async ({ app }) => {
  const project = await newProject(app, 'Edits')
  await newProject(app, 'Other')
  const { createDataset: dataset } = await app.api(
    `mutation { createDataset(input: { project: "${project}", name: "Fruit", version: { format: CSV,
      text: "input,expected\\napple,1\\nbanana,2\\ncherry,3\\ndate,4\\nelder,5" } }) { id } }`,
  )
  const active = async () =>
    (await app.api(`{ dataset(id: "${dataset.id}") { activeVersion { id items { nodes { input expected } } } } }`))
      .dataset.activeVersion
  const items = async () => (await active()).items.nodes.map(({ input, expected }) => `${input} ${expected}`)
  const editElsewhere = async (input) =>
    app.api(`mutation { editDatasetItems(versionId: "${(await active()).id}", input: { ${input} }) { id } }`)
  const admin = await app.open()
  const { page } = admin
  const dialog = page.getByRole('dialog')
  const typed = (label) => page.getByRole('textbox', { name: label, exact: true }).inputValue()

  await page.goto(`/p/default/other/prompts/${dataset.id}?q=e`)
  await page.waitForURL(`/p/default/edits/datasets/${dataset.id}?q=e`)
  await page.getByLabel('Search items').fill('')
  await admin.sees('banana')

  // The rows of v2 are slow to come, and arrive while the second dialog is open.
  const slow = barrier()
  await admin.press('Remove item 1')
  await page.route('**/graphql', async (route) => {
    if (isOperation(route, 'Items')) await slow.opened
    await route.fallback()
  })
  await admin.press('Remove item')
  await page.getByRole('region', { name: 'Version 2' }).waitFor()
  await page.getByRole('button', { name: 'Remove item 2', exact: true }).click()
  slow.open()
  await dialog.getByRole('group', { name: 'Item 2 of v1' }).getByText('banana').waitFor()
  await admin.press('Remove item')
  await admin.sees('First choose how to go on')
  await admin.inspect('remove-item')
  await admin.press('Go on with v2')
  await page.keyboard.press('Enter')
  await admin.sees('Saved as v3.')
  expect(await items()).toEqual(['cherry 3', 'date 4', 'elder 5'])

  await page.getByText('banana').waitFor({ state: 'detached' })
  await admin.follow('Open item 2')
  await admin.press('Edit')
  await admin.fill({ Input: 'dried date' })
  await editElsewhere('remove: [1], change: [{ sequence: 2, expected: "theirs" }]')
  await refocus(page)
  await dialog.getByRole('group', { name: 'Item 1 of v4' }).getByText('theirs').waitFor()
  await pictured(admin, 'item-conflict')
  await page.keyboard.press('Escape')
  await question(page).waitFor()
  await admin.inspect('discard')
  await page.keyboard.press('Escape')
  await expect.poll(() => focused(page)).toBe('input')
  await page.evaluate(() => history.back())
  await question(page).waitFor()
  await page.keyboard.press('Enter')
  await question(page).waitFor({ state: 'detached' })
  await page.mouse.click(5, 5)
  expect(await typed('Input')).toBe('dried date')
  await admin.press('Save version')
  await admin.sees('First choose how to go on')
  expect(await dialog.textContent()).not.toContain('roll back first')
  await admin.inspect('item-conflict-saved')
  await admin.press('Apply my changes to v4')
  await admin.press('Save version')
  await admin.sees('Saved as v5.')
  expect(await items()).toEqual(['dried date theirs', 'elder 5'])

  await page.getByRole('region', { name: 'Version 5' }).waitFor()
  await admin.press('Add item')
  await admin.fill({ Input: 'fig', Expected: '6' })
  await loseReply(page, 'EditDatasetItems')
  await admin.press('Save version')
  await admin.sees('The server cannot be reached')
  await admin.press('Save version')
  await admin.sees('Saved as v6.')
  expect(await items()).toEqual(['dried date theirs', 'elder 5', 'fig 6'])

  await admin.follow(/^v3/)
  await admin.press('Roll back')
  await admin.fill({ Reason: 'Too many edits' })
  await editElsewhere('remove: [1]')
  await admin.press('Roll back')
  await admin.sees('First choose how to go on')
  await pictured(admin, 'promote-conflict')
  await admin.press('Replace v7')
  await admin.press('Roll back')
  await admin.sees('Fruit v3 is active.')

  await admin.tab('Settings')
  await admin.fill({ Description: 'Mine' })
  await app.api(
    `mutation { updateArtifact(id: "${dataset.id}", input: { revision: 1, description: "Theirs" }) { id } }`,
  )
  await refocus(page)
  await admin.sees('Someone has changed this')
  await pictured(admin, 'form-conflict')
  const refuse = (route) => route.fulfill({ json: { errors: [{ message: 'Something broke.' }] } })
  await page.route('**/graphql', refuse)
  await refocus(page)
  await admin.sees('Something broke.')
  await page.unroute('**/graphql', refuse)
  await admin.tab('History')
  await question(page).getByRole('button', { name: 'Keep editing' }).click()
  const unloading = page.waitForEvent('dialog')
  await page.close({ runBeforeUnload: true })
  await (await unloading).dismiss()
  await admin.press('Keep mine')
  await admin.press('Save')
  await admin.sees(/^Saved\.$/)
  expect((await app.api(`{ dataset(id: "${dataset.id}") { description } }`)).dataset.description).toBe('Mine')
  await admin.fill({ Description: 'Never mind' })
  await admin.go('Overview')
  await question(page).getByRole('button', { name: 'Discard' }).click()

  await admin.fill({ URL: 'http://calculator.forge.example' })
  await app.api(
    `mutation { createAgent(input: { project: "${project}", name: "Theirs", version: { url: "http://calculator.forge.example" } }) { id } }`,
  )
  await Promise.all([
    page.waitForResponse((reply) => reply.request().postData()?.includes('query Overview')),
    refocus(page),
  ])
  await admin.press('Add a metric')
  await admin.fill({ Value: 'kept' })
  for (const type of ['NON_EMPTY', 'CONTAINS']) await admin.choose('Metric 1', type)
  for (const protocol of ['MODEL', 'JSON']) await admin.choose('Protocol', protocol)
  expect(await typed('Value')).toBe('kept')
  await admin.go('Agents')
  await question(page).getByRole('button', { name: 'Keep editing' }).click()
  expect(await typed('URL')).toBe('http://calculator.forge.example')
})

test('keys, roles and private addresses', { timeout: 180_000 }, async ({ app }) => {
  const project = await newProject(app, 'People')
  const admin = await app.open()
  const { page } = admin
  const email = `${randomUUID().slice(0, 8)}@example.com`
  const name = `Team ${email.slice(0, 8)}`

  await admin.go('Settings', 'Organization')
  await admin.press('Invite someone')
  await admin.fill({ 'E-mail address': email })
  await admin.choose('Role', 'ADMIN')
  await loseReply(page, 'Invite')
  await admin.press('Invite')
  await admin.sees('The server cannot be reached')
  await admin.press('Invite')
  const link = await page.getByLabel('Invitation link').inputValue()
  await page.keyboard.press('Escape')
  await question(page).getByRole('button', { name: 'Close it' }).click()
  await expect.poll(() => page.getByRole('table', { name: 'Open invitations' }).getByText(email).count()).toBe(1)

  const other = await app.newPerson()
  await other.page.goto(link)
  await other.fill({ 'Your name': 'Second', Password: PASSWORD })
  await other.press('Create account')
  await other.go('Settings')
  await other.press('New key')
  await other.fill({ Name: 'CI' })
  await other.choose('Expires', '30')
  await loseReply(other.page, 'CreateKey')
  await other.press('Create key')
  await other.sees('The server cannot be reached')
  await expect.poll(() => other.page.evaluate(() => document.activeElement.textContent)).toBe('Create key')
  await other.page.keyboard.press('Enter')
  const key = other.page.getByRole('textbox', { name: 'API key' })
  await key.waitFor()
  await other.page.keyboard.press('Escape')
  await question(other.page).waitFor()
  await pictured(other, 'key-question')
  await other.page.keyboard.press('Escape')
  const headers = { authorization: `Bearer ${await key.inputValue()}` }
  await other.press('Done')
  const reply = await other.page.request.post('/graphql', { headers, data: { query: '{ viewer { name } }' } })
  expect(await reply.json()).toEqual({ data: { viewer: { name: 'CI' } } })
  const keyRoles = async () =>
    (await app.api(`{ project(id: "${project}") { apiKeys { nodes { role } } } }`)).project.apiKeys.nodes
  expect(await keyRoles()).toEqual([{ role: 'MEMBER' }])

  await refocus(page)
  await page.getByLabel('Role of Second').focus()
  for (const press of ['ArrowDown', 'ArrowUp', 'ArrowUp', 'ArrowUp']) await page.keyboard.press(press)
  await pictured(admin, 'role-chosen')
  for (const press of ['Tab', 'Enter']) await page.keyboard.press(press)
  await admin.sees('1 API key that they made will be lowered to Viewer for good')
  await admin.inspect('role-confirm')
  expect(await keyRoles()).toEqual([{ role: 'MEMBER' }])
  await admin.press('Change role')
  await admin.sees('Second is now Viewer.')
  expect(await keyRoles()).toEqual([{ role: 'VIEWER' }])
  await page.getByRole('row', { name: email }).getByRole('button', { name: 'Remove' }).click()
  await admin.sees('1 API key that they made will be revoked')
  await pictured(admin, 'remove-member')
  await admin.press('Cancel')
  await admin.tab('Audit log')
  await page
    .getByRole('row', { name: /Api key created/i })
    .getByText(email)
    .waitFor()
  await pictured(admin, 'audit')

  // The platform administrator is not in this organization.
  const { origin } = new URL((await mockAgent()).url)
  await other.go('Settings', 'All projects')
  await other.press('New organization')
  await other.fill({ Name: name })
  await other.press('Create')
  const section = other.page.locator('section', { hasText: name })
  await section.getByRole('link', { name: 'Members and settings' }).click()
  const sidebar = other.page.getByRole('complementary', { name: 'Sidebar' })
  await sidebar.getByText(name).waitFor()
  expect(await sidebar.getByRole('navigation').getByRole('link').allInnerTexts()).toEqual(['Settings'])
  await other.tab('Private addresses')
  await other.press('Ask for an origin')
  await other.fill({ Origin: origin, Reason: 'Our staging bot' })
  await pictured(other, 'ask-origin')
  await other.press('Ask')
  await other.sees('Waiting')

  await refocus(page)
  await admin.go('Settings 1 waiting', 'Platform 1 waiting')
  await admin.sees('Our staging bot')
  await admin.inspect('platform')
  await admin.press(`Decline ${origin} for ${name}`)
  await admin.fill({ Reason: 'Which bot?' })
  await pictured(admin, 'decline')
  await admin.press('Decline')
  await admin.sees('No request is waiting')
  await refocus(other.page)
  await other.sees('Which bot?')
  await pictured(other, 'declined')

  await other.go('Settings', 'All projects')
  await section.getByRole('button', { name: 'New project' }).click()
  await other.fill({ Name: 'Bots' })
  await other.press('Create')
  await other.fill({ URL: origin })
  await other.press('Try it')
  await other.press('Ask for approval')
  await other.sees('Your request is with the platform administrator')
  await refocus(page)
  await admin.press(`Approve ${origin} for ${name}`)
  await pictured(admin, 'approve')
  await admin.press('Approve')
  await admin.sees('is approved for')
  await other.press('Try it')
  await other.sees('It answered')
  await admin.press(`Revoke ${origin} for ${name}`)
  await admin.press('Revoke')
  await page.getByRole('row', { name }).waitFor({ state: 'detached' })

  await other.fill({ URL: '' })
  await other.page.goto('/o/default')
  await sidebar.getByText('People').waitFor()
  expect(await sidebar.getByText(name).count()).toBe(0)
  await other.press('Leave')
  await other.press('Leave')
  await other.page.waitForURL('/projects')
})

test(
  "an object's pages redirect to its own project, and a dialog shows a conflict",
  { timeout: 120_000 },
  async ({ app }) => {
    await app.forge(['init'])
    const job = (await app.forge(['eval', '--json'])).json()
    await newProject(app, 'Other')
    const { createProvider: provider } = await app.api(
      `mutation { createProvider(project: "default/example", input: { name: "Local", type: CUSTOM, url: "http://calculator.forge.example" }) { id } }`,
    )
    const admin = await app.open()
    const { page } = admin
    for (const rest of [
      `evaluations/${job.id}/investigation`,
      `record/observation:${job.id}`,
      `graph?around=${job.agent.id}`,
      `providers/${provider.id}`,
    ]) {
      await page.goto(`/p/default/other/${rest}`)
      await page.waitForURL(`/p/default/example/${rest}`)
    }

    await admin.press('Edit')
    await admin.fill({ Name: 'Mine' })
    await app.api(`mutation { updateProvider(id: "${provider.id}", input: { revision: 1, name: "Theirs" }) { id } }`)
    await admin.press('Save')
    await admin.press('Keep mine')
    await admin.press('Save')
    await page.getByRole('heading', { name: 'Mine' }).waitFor()
  },
)

import { spawn } from 'node:child_process'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { chromium } from 'playwright-core'
import { test as base, expect, onTestFinished, vi } from 'vitest'
import { findChromium } from '../../scripts/test-programs.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { workspace } from './cli.ts'
import { createInstall, scratchFolder } from './infrastructure.ts'

export const PASSWORD = 'a long enough password'

const DESKTOP = { width: 1440, height: 900 }
const TABLET = { width: 768, height: 1024 }

const ADMIN = { name: 'Admin', email: 'admin@example.com', password: PASSWORD }

async function newContext(browser, url) {
  const context = await browser.newContext({ baseURL: url, viewport: DESKTOP, reducedMotion: 'reduce' })
  context.setDefaultTimeout(20_000)
  return context
}

/** A script error or a refused resource on any of its pages fails the test. The pages that it opens close with it. */
function watch(context, url) {
  const [faults, earlier] = [[], context.pages()]
  context.on('weberror', (fault) => faults.push(fault.error().message))
  context.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()))
  context.on(
    'request',
    (request) => /^https?:/.test(request.url()) && !request.url().startsWith(url) && faults.push(request.url()),
  )
  onTestFinished(async () => {
    await Promise.all(context.pages().map((page) => earlier.includes(page) || page.close()))
    for (const event of ['weberror', 'console', 'request']) context.removeAllListeners(event)
    expect(faults).toEqual([])
  })
}

/** Sends an operation as the app would, so that the context gets any cookie. */
async function send(context, query, { variables = {}, token = undefined } = {}) {
  const headers = { 'x-forge-client': 'web', ...(token && { authorization: `Bearer ${token}` }) }
  const { data, errors } = await (
    await context.request.post('/graphql', { headers, data: { query, variables } })
  ).json()
  expect(errors).toBeUndefined()
  return data
}

async function setUpLink(output) {
  // Not `expect.poll`, which works only inside a test.
  await vi.waitUntil(() => /set-up#\S+\n/.test(output.stderr), { timeout: 50_000 })
  return new URL(/\S+\/set-up#\S+/.exec(output.stderr)[0])
}

/** No cookie is shared with another person. */
async function newPerson(browser, url) {
  const context = await newContext(browser, url)
  onTestFinished(() => context.close())
  watch(context, url)
  return drive(await context.newPage())
}

async function landed(person) {
  await person.page.getByRole('navigation', { name: 'Pages' }).waitFor()
  return person
}

export const test = base.extend({
  browser: [
    // oxlint-disable-next-line no-empty-pattern -- Vitest reads a fixture's needs from this pattern.
    async ({}, use) => {
      // With no graphics card, Chromium would emulate one.
      const browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu'] })
      await use(browser)
      await browser.close()
    },
    { scope: 'worker' },
  ],

  /** Starting and warming a server and a window takes longer than most tests, so a worker's tests share them. */
  install: [
    async ({ browser }, use) => {
      const settings = { ...(await createInstall('postgres', { migrated: true })).env, FORGE_DATA_DIR: scratchFolder() }
      const server = spawn(process.execPath, [packageFile('server', 'dist', 'forge.js'), 'serve', '--port', '0'], {
        env: { PATH: process.env.PATH, ...settings },
        stdio: ['ignore', 'ignore', 'pipe'],
      })
      try {
        const output = { stderr: '' }
        server.stderr.on('data', (text) => (output.stderr += text))
        const { origin: url, hash } = await setUpLink(output)
        const context = await newContext(browser, url)
        await send(context, 'mutation ($input: CompleteSetUpInput!) { completeSetUp(input: $input) { expiresAt } }', {
          variables: { input: { ...ADMIN, token: hash.slice(1) } },
        })
        // It keeps the window open between tests.
        await context.newPage()
        await use({ settings, url, context })
      } finally {
        server.kill('SIGKILL')
      }
    },
    { scope: 'worker' },
  ],

  /** The built program, with an administrator and no project. */
  async app({ browser, install: { settings, url, context } }, use) {
    watch(context, url)
    const { signIn } = await send(
      context,
      `mutation { signIn(email: "${ADMIN.email}", password: "${PASSWORD}") { accessToken } }`,
    )
    const as = { token: signIn.accessToken }
    const { projects } = await send(context, '{ projects { nodes { id } } }', as)
    for (const { id } of projects.nodes) await send(context, `mutation { deleteProject(id: "${id}") { id } }`, as)
    async function open() {
      const admin = drive(await context.newPage())
      await admin.page.goto('/')
      return landed(admin)
    }
    const api = (query) => send(context, query, as)
    await use({ ...workspace(settings), url, api, open, newPerson: () => newPerson(browser, url) })
  },

  /** The built program on a data folder of its own, as it is before anyone has an account. */
  async newInstall({ browser }, use) {
    const space = workspace()
    const { url, output } = await space.serve()

    async function setUp() {
      const admin = await newPerson(browser, url)
      await admin.page.goto((await setUpLink(output)).href)
      await admin.fill({ 'Your name': ADMIN.name, 'E-mail address': ADMIN.email, Password: PASSWORD })
      await admin.press('Create account')
      return landed(admin)
    }
    await use({ ...space, setUp, newPerson: () => newPerson(browser, url) })
  },
})

const AXE = fs.readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')

// Every rule is run once. These are run again, since a theme or a width can break them.
const COLOUR_RULES = ['color-contrast', 'link-in-text-block']
const LAYOUT_RULES = ['scrollable-region-focusable', 'button-name', 'link-name']

/** A finding has the impact of its rule, so the lesser rules are switched off, and what is left is serious or critical. */
const LOAD_AXE = `(() => {
  ${AXE}
  const lesser = axe._audit.rules.filter(({ impact }) => impact === 'minor' || impact === 'moderate')
  axe.configure({ rules: lesser.map(({ id }) => ({ id, enabled: false })) })
})()`

async function seriousFindings(page, runOnly?) {
  if (!(await page.evaluate(`'axe' in window`))) await page.evaluate(LOAD_AXE)
  const options = JSON.stringify({ runOnly, resultTypes: ['violations'] })
  const violations = await page.evaluate(`axe.run(document, ${options}).then(({ violations }) => violations)`)
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`)
}

function drive(page) {
  /** The open dialog, else the page. */
  const front = page.locator('[role=dialog], body:not(:has([role=dialog]))')
  const named = (name) => ({ name, exact: typeof name === 'string' })
  async function settled() {
    await page.getByRole('heading').first().waitFor()
    await expect.poll(() => page.locator('[aria-label=Loading], [aria-busy=true]').count()).toBe(0)
  }
  return {
    page,
    press: (name) => front.getByRole('button', named(name)).first().click(),
    follow: (name) => page.getByRole('main').getByRole('link', named(name)).first().click(),
    tab: (name) => page.getByRole('navigation', { name: 'Sections' }).getByRole('link', { name }).click(),
    go: (name) => page.getByRole('navigation', { name: 'Pages' }).getByRole('link', named(name)).click(),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    choose: (label, option) => front.getByLabel(label, { exact: true }).selectOption(option),
    async fill(fields) {
      for (const [label, value] of Object.entries(fields)) await front.getByLabel(label, { exact: true }).fill(value)
    },
    attach: (name, text) =>
      page.getByLabel('Dataset file').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(text) }),
    settled,
    /** The page passes axe in both themes and fits a tablet. With FORGE_SCREENSHOTS naming a folder, it is pictured. */
    async inspect(name) {
      const folder = process.env.FORGE_SCREENSHOTS
      const picture = (view) => folder && page.screenshot({ path: path.join(folder, `${name}-${view}.png`) })
      await settled()
      await page.mouse.move(0, 0)
      for (const [colorScheme, runOnly] of [['dark', COLOUR_RULES], ['light']]) {
        await page.emulateMedia({ colorScheme })
        expect.soft(await seriousFindings(page, runOnly), `${name}, ${colorScheme}`).toEqual([])
        await picture(colorScheme)
      }
      await page.setViewportSize(TABLET)
      const excess = await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)
      expect.soft(excess, `${name} is too wide for a tablet`).toBe(0)
      expect.soft(await seriousFindings(page, LAYOUT_RULES), `${name}, tablet`).toEqual([])
      await picture('tablet')
      await page.setViewportSize(DESKTOP)
    },
  }
}

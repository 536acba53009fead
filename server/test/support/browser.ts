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
const PHONE = { width: 390, height: 844 }

const ADMIN = { name: 'Admin', email: 'admin@example.com', password: PASSWORD }

/** Runs in each page. It defines `untilIdle`, which waits until no page is loading, no reply is due and all is drawn. */
function trackRequests() {
  const [pending, { fetch }] = [new Set(), window]
  const isStream = ({ headers }) => headers.get('content-type')?.startsWith('text/event-stream')
  window.fetch = (...args) => {
    const reply = fetch(...args)
    const read = reply.then((response) => isStream(response) || response.clone().blob()).catch(() => {})
    pending.add(read)
    void read.then(() => pending.delete(read))
    return reply
  }
  window.untilIdle = async () => {
    do await Promise.all(pending).then(() => scheduler.postTask(() => {}, { priority: 'background' }))
    while (pending.size > 0 || window.__TSR_ROUTER__?.state.status === 'pending')
    return true
  }
}

async function newContext(browser, url) {
  const context = await browser.newContext({ baseURL: url, viewport: DESKTOP, reducedMotion: 'reduce' })
  context.setDefaultTimeout(20_000)
  await context.addInitScript(trackRequests)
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

/** Checking a password is slow by design, so the administrator signs in again only after a test has signed out. */
async function adminToken(context) {
  const { refreshSession } = await send(context, 'mutation { refreshSession { accessToken } }')
  if (refreshSession) return refreshSession.accessToken
  const signIn = `mutation { signIn(email: "${ADMIN.email}", password: "${PASSWORD}") { accessToken } }`
  return (await send(context, signIn)).signIn.accessToken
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
      // Its code runs too seldom for inlining to pay.
      const program = ['--no-turbo-inlining', packageFile('server', 'dist', 'forge.js')]
      const server = spawn(process.execPath, [...program, 'serve', '--port', '0'], {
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
    const as = { token: await adminToken(context) }
    const { projects } = await send(context, '{ projects { nodes { id } } }', as)
    for (const { id } of projects.nodes) await send(context, `mutation { deleteProject(id: "${id}") { id } }`, as)
    async function open(address = '/') {
      const admin = drive(await context.newPage())
      await admin.page.goto(address)
      return landed(admin)
    }
    const api = (query) => send(context, query, as)
    // The workspace's own `query` would start a process.
    const query = async (document, variables) => ({ data: await send(context, document, { ...as, variables }) })
    await use({ ...workspace(settings), url, api, query, open, newPerson: () => newPerson(browser, url) })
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

/** The markup of the sidebar's links that have passed, for each view. They are much of the text on every page. */
const passedLinks = { light: [], dark: [], phone: [] }

/** Runs in the page. A link of the sidebar is skipped if the same markup has passed in this view. */
async function runAxe({ runOnly, passed }) {
  const markup = (link) => link.outerHTML.replace(/ href="[^"]*"/, '')
  // Behind a dialog or a menu, axe does not look at them in full.
  const isCovered = document.querySelector('[role=dialog], [role=alertdialog], [role=menu]')
  const links = isCovered ? [] : [...document.querySelectorAll('nav[aria-label=Pages] a')]
  const exclude = links.filter((link) => passed.includes(markup(link)))
  const checked = links.filter((link) => !exclude.includes(link)).map(markup)
  const { violations } = await window.axe.run(
    { include: [document], exclude },
    { runOnly, resultTypes: ['violations'] },
  )
  return { violations, checked }
}

async function seriousFindings(page, view, runOnly?) {
  if (!(await page.evaluate(`'axe' in window`))) await page.evaluate(LOAD_AXE)
  const { violations, checked } = await page.evaluate(runAxe, { runOnly, passed: passedLinks[view] })
  if (violations.length === 0) passedLinks[view].push(...checked)
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`)
}

/** Runs in the page. Names what makes the page, a dialog or a panel scroll sideways, and each button that is off the side. */
function findOverflow() {
  const isOff = (element) => element.checkVisibility() && element.getBoundingClientRect().right > innerWidth + 1
  const frames = [...document.querySelectorAll('main, [role=dialog], section > [role=group]')]
  const causes = frames
    .filter((frame) => frame.scrollWidth > frame.clientWidth)
    .map((frame) => [...frame.querySelectorAll('*')].find(isOff) ?? frame)
  const buttons = [...document.querySelectorAll('td button, header button')].filter(isOff)
  return [...causes, ...buttons].slice(0, 3).map((element) => element.outerHTML.slice(0, 200))
}

/** Runs in the page. Finds an aside, a key or a field's path in its words. Code and users' texts are set apart, and may have any. */
function findAsides() {
  const jargon = /\(`[^`]+`|\b(timeoutMs|minPassRate|maxCostUsd|judgeModel|trials: auto)\b|\bmetrics\[\d/
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
  const found = []
  while (walker.nextNode()) {
    const { data, parentElement } = walker.currentNode
    if (jargon.test(data) && !parentElement.closest('code, pre, textarea, script, .font-mono')) found.push(data)
  }
  return found
}

function drive(page) {
  /** The open dialog, else the page. */
  const front = page.locator('[role=dialog], body:not(:has([role=dialog]))')
  const named = (name) => ({ name, exact: typeof name === 'string' })
  const idle = () => page.waitForFunction(() => window.untilIdle())
  /**
   * A page shows what it had until the next is read, and a reply can move a button from under the pointer. So a person
   * acts on a page that is at rest. To act while a reply is held back, use `page`.
   */
  const act =
    (action) =>
    async (...args) => {
      await idle()
      await action(...args)
    }
  const navigate = (action) => act((...args) => action(...args).then(idle))
  const pick = navigate((list, name) =>
    page.getByRole('navigation', named(list)).getByRole('link', named(name)).click(),
  )
  async function settled() {
    await idle()
    await page.getByRole('heading').first().waitFor()
    await expect.poll(() => page.locator('[aria-label=Loading], [aria-busy=true]').count()).toBe(0)
  }
  return {
    page,
    /** Goes to an address as a link would. `page.goto` loads the whole app again, which is several times the work. */
    visit: navigate((address) => {
      const { pathname, search } = new URL(address, page.url())
      return page.evaluate((href) => window.__TSR_ROUTER__.navigate({ href }), pathname + search)
    }),
    press: act((name) => front.getByRole('button', named(name)).first().click()),
    follow: navigate((name) => page.getByRole('main').getByRole('link', named(name)).first().click()),
    tab: navigate((name) => page.getByRole('navigation', { name: 'Sections' }).getByRole('link', { name }).click()),
    /** Chooses an entry of the sidebar, and then one of its pages. */
    async go(area, name = undefined) {
      await pick('Pages', area)
      if (name) await pick(area.split(' ')[0], name)
    },
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    choose: act((label, option) => front.getByLabel(label, { exact: true }).selectOption(option)),
    fill: act(async (fields) => {
      for (const [label, value] of Object.entries(fields)) await front.getByLabel(label, { exact: true }).fill(value)
    }),
    attach: (name, text) =>
      page.getByLabel('Dataset file').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(text) }),
    settled,
    /** The page passes axe in both themes and fits a tablet and a phone. With FORGE_SCREENSHOTS naming a folder, it is pictured. */
    async inspect(name) {
      const folder = process.env.FORGE_SCREENSHOTS
      const picture = (view) => folder && page.screenshot({ path: path.join(folder, `${name}-${view}.png`) })
      await settled()
      await page.mouse.move(0, 0)
      expect.soft(await page.evaluate(findAsides), `${name} names a key or a command`).toEqual([])
      for (const [colorScheme, runOnly] of [['dark', COLOUR_RULES], ['light']]) {
        await page.emulateMedia({ colorScheme })
        expect.soft(await seriousFindings(page, colorScheme, runOnly), `${name}, ${colorScheme}`).toEqual([])
        await picture(colorScheme)
      }
      for (const [view, size] of Object.entries({ tablet: TABLET, phone: PHONE })) {
        await page.setViewportSize(size)
        await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))))
        expect.soft(await page.evaluate(findOverflow), `${name} is too wide for a ${view}`).toEqual([])
        await picture(view)
      }
      expect.soft(await seriousFindings(page, 'phone', LAYOUT_RULES), `${name}, phone`).toEqual([])
      await page.setViewportSize(DESKTOP)
    },
  }
}

// The job page at 100,000 runs, in Chromium.
import { chromium, type Page } from 'playwright-core'
import { findChromium } from '../scripts/test-programs.ts'
import { median, rounds, timed, type Rig, type Row } from './rig.ts'

const milliseconds = (seconds: number) => `${Math.round(seconds * 1000)} ms`

/** Scrolls 60 pixels a frame, a brisk turn of the wheel, and gives each frame's length. */
const SCROLL = `new Promise((resolve) => {
  const table = document.querySelector('[role=table]')
  const frames = []
  let before
  requestAnimationFrame(function step(now) {
    if (before) frames.push(now - before)
    before = now
    table.scrollTop += 60
    frames.length < 300 ? requestAnimationFrame(step) : resolve(frames)
  })
})`

/** Checks on every frame, since Playwright's own waits back off. */
const until = (page: Page, condition: string) =>
  page.evaluate(
    `new Promise((resolve) => (function look() { (${condition}) ? resolve() : requestAnimationFrame(look) })())`,
  )

const hasRun = (sequence: number) => `document.querySelector('[aria-label="Open run ${sequence}"]')`

export async function web(rig: Rig): Promise<Row[]> {
  const { job } = await rig.evaluate(await rig.agent(), 100_000, 64)
  const browser = await chromium.launch({ executablePath: findChromium() })
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } })
    await page.goto(rig.setUpLink)
    await page.getByLabel('Your name').fill('Bench')
    await page.getByLabel('E-mail address').fill('bench@example.com')
    await page.getByLabel('Password').fill('a long enough password')
    await page.getByRole('button', { name: 'Create account' }).click()
    await page.waitForURL(/\/p\//)
    const url = `${page.url()}/evaluations/${job.id}`

    const open = await rounds(3, () => timed(() => page.goto(url).then(() => until(page, hasRun(1)))))
    const scripts = `performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('.js'))`
    const bytes = await page.evaluate<number>(`${scripts}.reduce((sum, entry) => sum + entry.encodedBodySize, 0)`)
    const frames = (await page.evaluate<number[]>(SCROLL)).sort((a, b) => a - b)
    const jumpTo = (row: number) =>
      page
        .evaluate(`document.querySelector('[role=table]').scrollTop = ${row * 32}`)
        .then(() => until(page, hasRun(row + 5)))
    let row = 99_900
    const jump = await rounds(5, () => timed(() => jumpTo((row -= 10_000))))
    const click = (text: string) =>
      page.evaluate(
        `[...document.querySelectorAll('button')].find((button) => button.innerText.includes('${text}')).click()`,
      )
    const filter = await timed(() => click('Passed').then(() => until(page, hasRun(1))))
    const search = await timed(() =>
      page
        .getByLabel('Search runs')
        .fill('case-77777')
        .then(() => until(page, hasRun(77_778))),
    )
    return [
      ['Job page: gzipped script on a first load', `${Math.round(bytes / 1000)} KB`, '', 'target under 250 KB'],
      ['Job page at 100,000 runs: load to first rows', milliseconds(median(open)), '', ''],
      [
        'The same: frame time while scrolling, median and p95',
        `${median(frames).toFixed(1)} ms, ${frames[284]?.toFixed(1)} ms`,
        '16.7 ms',
        '',
      ],
      [
        'The same: jump to any row; filter by outcome',
        `${milliseconds(median(jump))}; ${milliseconds(filter)}`,
        '',
        '',
      ],
      ['The same: search all text, with the 250 ms pause after typing', milliseconds(search), '', ''],
    ]
  } finally {
    await browser.close()
  }
}

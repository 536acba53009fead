// The job page at 100,000 runs, in Chromium.
import { inBrowser, milliseconds, scriptKilobytes, until } from './browser.ts'
import { median, rounds, timed, type Rig, type Row } from './rig.ts'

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

const hasRun = (sequence: number) => `document.querySelector('[aria-label="Open run ${sequence}"]')`

export async function web(rig: Rig): Promise<Row[]> {
  const { job } = await rig.evaluate(await rig.agent(), 100_000, 64)
  return inBrowser(rig, async (page): Promise<Row[]> => {
    const url = `${page.url()}/evaluations/${job.id}`

    const open = await rounds(3, () => timed(() => page.goto(url).then(() => until(page, hasRun(1)))))
    const kilobytes = await scriptKilobytes(page)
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
      ['Job page: gzipped script on a first load', `${kilobytes} KB`, '', 'target under 250 KB'],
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
  })
}

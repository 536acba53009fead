// One file that needs nothing else, runs no script and prints well.
import { escapeMarkup, type ReportDocument, type ReportTable, type ReportValue } from './document.ts'

const STYLE = `
:root { color-scheme: light dark; --line: light-dark(#dcdce3, #33353c); --muted: light-dark(#5f5f6c, #9b9eaa) }
body { font: 14px/1.5 system-ui, sans-serif; max-width: 80rem; margin: 2rem auto; padding: 0 1.5rem }
h1 { font-size: 1.5rem; margin: 0 0 1rem; overflow-wrap: anywhere }
h2 { font-size: 1rem; margin: 2rem 0 .5rem; break-after: avoid }
.verdict { border-left: 4px solid var(--tone, var(--muted)); padding: .1rem 1rem; margin: 0 0 1.5rem }
.verdict p { margin: .35rem 0 }
.verdict strong, td[class] { color: var(--tone); font-weight: 600; white-space: nowrap }
.PASS, .PASSED, .IMPROVED { --tone: light-dark(#14713a, #5fd68d) }
.FAIL, .FAILED, .REGRESSED { --tone: light-dark(#b9212b, #fb8a8f) }
.UNDECIDED, .ERRORED, .INCONCLUSIVE, .INCOMPLETE { --tone: light-dark(#8a5206, #f0b858) }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .25rem 1.5rem }
dt, th, footer { color: var(--muted) }
dd { margin: 0; overflow-wrap: anywhere }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { border-bottom: 1px solid var(--line); padding: .35rem .75rem .35rem 0; text-align: left; vertical-align: top }
th { font-size: .85em; font-weight: 500 }
td { white-space: pre-wrap }
td[data-long], .texts td { overflow-wrap: anywhere }
.texts { table-layout: fixed }
.texts th:is([data-column=Outcome], [data-column=Change]) { width: 8em }
.texts th[data-column=Item] { width: 5em }
.texts th[data-column=Output] { width: 30% }
footer { margin-top: 2rem; font-size: .85em }
@media print { :root { color-scheme: light; background: white } body { margin: 0; padding: 0; font-size: 9pt } tr { break-inside: avoid } }
@page { margin: 1.5cm }`

const COLOURED_STATES = /^(PASSED|FAILED|ERRORED|IMPROVED|REGRESSED|INCONCLUSIVE|INCOMPLETE)$/
/** Other columns hold users' text, which may be one of those words too. */
const STATE_COLUMNS = ['Outcome', 'Change', 'Verdict']
/** Only a cell with one may break inside a word. A figure never does. */
const LONG_WORD = /\S{25}/

async function* renderTable({ title, columns, pages, note }: ReportTable) {
  const head = columns
    .map((name) => `<th scope="col" data-column="${escapeMarkup(name)}">${escapeMarkup(name)}</th>`)
    .join('')
  // Fixed columns keep one long output from squeezing the others, and spare a browser the measuring of every row.
  const hasTexts = columns.includes('Input')
  const stateAt = columns.findIndex((name) => STATE_COLUMNS.includes(name))
  yield `<h2>${escapeMarkup(title)}</h2>\n<table${hasTexts ? ' class="texts"' : ''}><thead><tr>${head}</tr></thead><tbody>\n`
  function cell(value: ReportValue, index: number) {
    if (index === stateAt && COLOURED_STATES.test(String(value))) return `<td class="${value}">${value}</td>`
    return `<td${!hasTexts && LONG_WORD.test(String(value)) ? ' data-long' : ''}>${escapeMarkup(value)}</td>`
  }
  for await (const rows of pages) yield rows.map((row) => `<tr>${row.map(cell).join('')}</tr>\n`).join('')
  yield `</tbody></table>\n${note ? `<p>${escapeMarkup(note)}</p>\n` : ''}`
}

export async function* renderHtml({ title, state, sentences, facts, tables, url }: ReportDocument, signature: string) {
  const [first = '', ...others] = sentences.map(escapeMarkup)
  yield `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${escapeMarkup(title)}</title><style>${STYLE}</style></head><body><main>
<h1>${escapeMarkup(title)}</h1>
<div class="verdict ${escapeMarkup(state)}"><p><strong>${escapeMarkup(state)}</strong> ${first}</p>${others.map((text) => `<p>${text}</p>`).join('')}</div>
<dl>${facts.map(([name, value]) => `<dt>${escapeMarkup(name)}</dt><dd>${escapeMarkup(value)}</dd>`).join('')}</dl>\n`
  for (const table of tables) yield* renderTable(table)
  yield `</main><footer>${escapeMarkup(signature)} ${escapeMarkup(url)}</footer></body></html>\n`
}

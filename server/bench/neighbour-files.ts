// Large files of each kind that the `neighbours` benchmark sends.
import { strToU8, unzipSync, zipSync } from 'fflate'
import { parquetWriteBuffer } from 'hyparquet-writer'
import writeXlsxFile from 'write-excel-file/node'

/** About what an item takes as JSON. */
const ITEM_BYTES = 200

export const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, i) => make(i))

const itemsOf = (bytes: number) =>
  times(Math.ceil(bytes / ITEM_BYTES), (i) => ({
    input: `What is the status of order ${1e6 + i}, which I placed last week for my sister, and when will it arrive at her door?`,
    expected: `Order ${1e6 + i} ships today, and should be there on Friday`,
  }))

const textCell = (address: string, text: string) => `<c r="${address}" t="inlineStr"><is><t>${text}</t></is></c>`

/** The writer takes minutes over so many rows, so it makes only the parts around the sheet. */
async function workbook(bytes: number) {
  const parts = unzipSync(await writeXlsxFile([['input']]).toBuffer())
  const rows = [{ input: 'input', expected: 'expected' }, ...itemsOf(bytes)].map(
    ({ input, expected }, i) =>
      `<row r="${i + 1}">${textCell(`A${i + 1}`, input)}${textCell(`B${i + 1}`, expected)}</row>`,
  )
  parts['xl/worksheets/sheet1.xml'] = strToU8(`<worksheet><sheetData>${rows.join('')}</sheetData></worksheet>`)
  return zipSync(parts, { level: 1 })
}

function parquet(bytes: number) {
  const items = itemsOf(bytes)
  const columnData = (['input', 'expected'] as const).map((name) => ({ name, data: items.map((item) => item[name]) }))
  return new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: items.length }))
}

/** Each holds the items that make `bytes` of JSON Lines. */
export const FILES = {
  jsonl: (bytes: number) =>
    itemsOf(bytes)
      .map((item) => `${JSON.stringify(item)}\n`)
      .join(''),
  csv: (bytes: number) =>
    `input,expected\n${itemsOf(bytes)
      .map(({ input, expected }) => `"${input}","${expected}"\n`)
      .join('')}`,
  json: (bytes: number) => JSON.stringify({ cases: { all: itemsOf(bytes) } }),
  xlsx: workbook,
  parquet,
}

/** An OTLP request in JSON, with a span for each run of a job from the first. */
export function spanBatch(traceIdOf: (run: number) => string, spans: number, batch: number) {
  const attributes = times(4, (i) => ({ key: `note.${i}`, value: { stringValue: 'an answer '.repeat(10) } }))
  const all = times(spans, (i) => ({
    traceId: traceIdOf(i + 1),
    spanId: String(batch + 1).padStart(16, '0'),
    name: 'search',
    startTimeUnixNano: '1800000000000000000',
    endTimeUnixNano: '1800000000005000000',
    attributes,
  }))
  return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: all }] }] })
}

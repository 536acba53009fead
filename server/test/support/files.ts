import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate'
import { parquetWriteBuffer } from 'hyparquet-writer'
import writeXlsxFile from 'write-excel-file/node'
import { fileInMemory } from '../../src/datasets/formats/file.ts'
import { ItemBuilder } from '../../src/imports/item-builder.ts'
import { readRows, withFormatRoles } from '../../src/datasets/formats/read-file.ts'

/** What an import makes of a file. */
export async function load(name, content, options = {}) {
  const builder = new ItemBuilder(withFormatRoles({ name }, options))
  const items = []
  for await (const rows of readRows(fileInMemory(name, Buffer.from(await content)), options))
    for (const row of rows) items.push(builder.add(row))
  return { items, ...builder.finish() }
}

export const loadPairs = async (name, content, options = {}) =>
  (await load(name, content, options)).items.map(({ input, expected }) => [input, expected])

/** Sheets by name, each a list of rows. */
export const workbook = (sheets) =>
  writeXlsxFile(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }))).toBuffer()

/** A workbook of one sheet, in which the rows with these numbers are hidden. */
export async function withHiddenRows(rows, hidden, mark = 'hidden="1"') {
  const parts = unzipSync(await workbook({ Cases: rows }))
  const path = 'xl/worksheets/sheet1.xml'
  const hide = (tag, row) => (hidden.includes(Number(row)) ? `${tag} ${mark}` : tag)
  parts[path] = strToU8(strFromU8(parts[path]).replace(/<row r="(\d+)"/g, hide))
  return Buffer.from(zipSync(parts))
}

/** Model-written, in SQuAD's shape. */
export const ARTICLES = {
  data: [
    {
      title: 'Bern',
      paragraphs: [
        {
          qas: [
            { id: 'q1', question: 'Which river?', answers: [{ text: 'Aare', answer_start: 12 }], level: 1 },
            { id: 'q2', question: 'Which sea?', answers: [], level: 3 },
          ],
          context: 'Bern is on the Aare.',
        },
      ],
    },
    {
      title: 'Oslo',
      paragraphs: [
        {
          context: 'Oslo is in Norway.',
          qas: [{ id: 'q3', question: 'Which country?', answers: [{ text: 'Norway', answer_start: 11 }], level: 2 }],
        },
      ],
    },
  ],
  version: '1.1',
}

/** Columns by name, each a list of values. */
export const parquet = (columns, options = {}) =>
  Buffer.from(
    parquetWriteBuffer({ columnData: Object.entries(columns).map(([name, data]) => ({ name, data })), ...options }),
  )

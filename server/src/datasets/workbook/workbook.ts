// Opens a workbook. Libraries that read one whole round numbers of over 15 digits, or drop formats and merged cells.
import { posix } from 'node:path'
import { Open } from 'unzipper-esm'
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { createCellFormatter } from './cell-format.ts'
import { requireFileKind, type DatasetFile } from '../formats/file.ts'
import { MAX_WORKBOOK_BYTES } from '../limits.ts'
import { findElements, isTrue, walkXml } from './workbook-xml.ts'
import { parseWorksheet } from './worksheet.ts'

const workbookTooLargeError = () =>
  new ForgeError('TOO_LARGE', 'A workbook may be at most 200 MB, after inflating. Save the sheet as CSV, or split it.')

async function unzip(archive: Buffer) {
  const entries = (await Open.buffer(archive)).files.filter(({ path }) => /\.(xml|rels)$/.test(path))
  if (entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0) > MAX_WORKBOOK_BYTES)
    throw workbookTooLargeError()
  if (!entries.some(({ path }) => path === 'xl/workbook.xml')) {
    throw badInput('The file is a zip archive, but not an Excel workbook. Save it as .xlsx or CSV.', 'format')
  }
  const parts = new Map<string, Buffer>()
  // The sizes that an archive states may be wrong.
  let size = 0
  for (const entry of entries) {
    const pieces = []
    for await (const piece of entry.stream()) {
      if ((size += piece.length) > MAX_WORKBOOK_BYTES) throw workbookTooLargeError()
      pieces.push(piece)
    }
    parts.set(entry.path, Buffer.concat(pieces))
  }
  return parts
}

function parseSharedStrings(xml: Buffer | undefined) {
  const strings: string[] = []
  walkXml(xml, { close: (name, takeText) => name === 'si' && strings.push(takeText()) })
  return strings
}

/** One for each cell style, by its number. */
function parseFormatters(xml: Buffer | undefined, dayZero: number) {
  const elements = findElements(xml, 'numFmt', 'xf')
  const under = (name: string) => elements.filter(({ parent }) => parent === name)
  const codes = new Map(under('numFmts').map(({ numFmtId, formatCode }) => [numFmtId, formatCode]))
  const namedStyles = under('cellStyleXfs')
  return under('cellXfs').map(({ numFmtId, xfId }) => {
    const id = numFmtId ?? namedStyles[Number(xfId)]?.numFmtId
    return createCellFormatter(Number(id), codes.get(id), dayZero)
  })
}

function parseSheets(parts: Map<string, Buffer>) {
  const links = findElements(parts.get('xl/_rels/workbook.xml.rels'), 'Relationship')
  const partAt = (target = '') => parts.get(posix.resolve('/xl', target).slice(1))
  const linksTo = (kind: string) => links.filter(({ Type }) => Type?.endsWith(`/${kind}`))
  const elements = findElements(parts.get('xl/workbook.xml'), 'workbookPr', 'sheet')
  const dayZero = elements.some(({ date1904 }) => isTrue(date1904)) ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30)
  const strings = parseSharedStrings(partAt(linksTo('sharedStrings')[0]?.Target ?? 'sharedStrings.xml'))
  const formatters = parseFormatters(partAt(linksTo('styles')[0]?.Target ?? 'styles.xml'), dayZero)
  const worksheets = new Map(linksTo('worksheet').map(({ Id, Target }) => [Id, partAt(Target)]))
  // A chart has a tab of its own, and is no worksheet.
  const tabs = elements.filter(({ parent, id }) => parent === 'sheets' && worksheets.has(id))
  return tabs.map(({ name = '', id }) => {
    const xml = worksheets.get(id)
    if (!xml) throw new Error('A sheet is missing')
    return [name, parseWorksheet(xml, strings, formatters)] as const
  })
}

/** Each sheet with its name, hidden ones too. */
export async function openWorkbook(file: DatasetFile) {
  requireFileKind(await file.slice(0, 8), 'XLSX')
  if (file.size > MAX_WORKBOOK_BYTES) throw workbookTooLargeError()
  const archive = await file.slice(0, file.size)
  try {
    return parseSheets(await unzip(archive))
  } catch (error) {
    if (error instanceof ForgeError) throw error
    throw badInput('The workbook is damaged or cut short. Open it in a spreadsheet and save it again.')
  }
}

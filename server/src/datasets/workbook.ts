// Opens a workbook. The library that reads it sets no limit, and drops number formats, merged cells and hidden rows.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { zipSync } from 'fflate'
import readXlsxFile from 'read-excel-file/node'
import { decode } from 'saxen'
import { Open } from 'unzipper-esm'
import { BUILT_IN_FORMATS, formatterOf, plainNumber } from './cell-format.ts'
import { requireKind, type DatasetFile } from './file.ts'
import { MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES } from './limits.ts'

const tooLarge = () =>
  new ForgeError('TOO_LARGE', 'A workbook may be at most 200 MB, after inflating. Save the sheet as CSV, or split it.')

async function unzip(archive: Buffer) {
  const entries = (await Open.buffer(archive)).files.filter(({ path }) => /\.(xml|rels)$/.test(path))
  if (entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0) > MAX_WORKBOOK_BYTES) throw tooLarge()
  if (!entries.some(({ path }) => path === 'xl/workbook.xml')) {
    throw badInput('The file is a zip archive, but not an Excel workbook. Save it as .xlsx or CSV.', 'format')
  }
  const parts = new Map<string, Buffer>()
  // The sizes that an archive states may be wrong.
  let size = 0
  for (const entry of entries) {
    const pieces = []
    for await (const piece of entry.stream()) {
      if ((size += piece.length) > MAX_WORKBOOK_BYTES) throw tooLarge()
      pieces.push(piece)
    }
    parts.set(entry.path, Buffer.concat(pieces))
  }
  return parts
}

const attribute = (name: string) => {
  const pattern = new RegExp(`\\s${name}=(?:"([^"]*)"|'([^']*)')`)
  return (tag: string) => {
    const found = pattern.exec(tag)
    return found?.[1] ?? found?.[2]
  }
}
const formatIdOf = attribute('numFmtId')
const formatCodeOf = attribute('formatCode')
const addressOf = attribute('r')
const styleOf = attribute('s')
const typeOf = attribute('t')
const nameOf = attribute('name')
const relationOf = attribute('\\w+:id')
const idOf = attribute('Id')
const targetOf = attribute('Target')
const hiddenOf = attribute('hidden')

/** One for each cell style, by its number. */
function formattersIn(styles: string) {
  const codes = new Map(BUILT_IN_FORMATS)
  const custom = /<(?:\w+:)?numFmts\b.*?numFmts>/s.exec(styles)?.[0] ?? ''
  for (const tag of custom.split('<')) codes.set(formatIdOf(tag) ?? '', decode(formatCodeOf(tag) ?? ''))
  const cellStyles = /<(?:\w+:)?cellXfs\b.*?cellXfs>/s.exec(styles)?.[0] ?? ''
  return [...cellStyles.matchAll(/<(?:\w+:)?xf\b[^<>]*/g)].map(([tag]) =>
    formatterOf(codes.get(formatIdOf(tag) ?? '') ?? ''),
  )
}

/** A cell's opening tag, then its formula and its value if it has them. */
const CELL =
  /<(\w+:)?c(\s[^<>]*[^/<>])>\s*(<(?:\w+:)?f\b[^<>]*(?:\/>|>[^<]*<\/[\w:]+>)\s*)?(?:<(?:\w+:)?v>([^<]*)<\/[\w:]+>)?/g

const columnNumber = (letters: string) => [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0)

/** Turns formatted numbers, and errors such as #N/A, into the text that they show. */
function asShown(sheet: string, formatters: ReturnType<typeof formattersIn>) {
  let rows = 0
  let columns = 0
  return sheet.replace(CELL, (cell, prefix = '', attributes: string, formula?: string, value?: string) => {
    const [address = '', letters = '', row = 0] = /^([A-Z]+)(\d+)$/.exec(addressOf(attributes) ?? '') ?? []
    rows = Math.max(rows, Number(row))
    columns = Math.max(columns, columnNumber(letters))
    // The library fills in every empty cell up to the furthest one.
    if (rows * columns > MAX_SHEET_CELLS) {
      throw new ForgeError(
        'TOO_LARGE',
        `A sheet reaches as far as cell ${address}. Clear stray cells, or save it as CSV.`,
      )
    }
    const type = typeOf(attributes) ?? 'n'
    if (formula && !value && type === 'n') {
      throw badInput(
        `The formula in cell ${address} has no saved result. Open the workbook in a spreadsheet and save it.`,
      )
    }
    const format = type === 'n' ? formatters[Number(styleOf(attributes) ?? 0)] : undefined
    if (!value || !(format || type === 'e')) return cell
    // More digits than a spreadsheet keeps were written by a program, and formatting would round them.
    const shown = format && !/^-?\d{16,}$/.test(value) ? format(Number(value)) : value
    const escaped = shown.replaceAll('&', '&amp;').replaceAll('<', '&lt;')
    return `<${prefix}c${address && ` r="${address}"`} t="str"><${prefix}v>${escaped}</${prefix}v>`
  })
}

/** Rows and columns count from 1. */
export interface MergedCell {
  column: number
  firstRow: number
  lastRow: number
}

const MERGED = /<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)/g

function mergedCellsIn(sheet: Buffer) {
  const start = sheet.indexOf('mergeCells')
  return [...(start < 0 ? '' : sheet.toString('latin1', start)).matchAll(MERGED)].map(
    ([, letters = '', first, last]): MergedCell => ({
      column: columnNumber(letters),
      firstRow: Number(first),
      lastRow: Number(last),
    }),
  )
}

/** The numbers of the rows that were hidden by hand or by a filter. */
function hiddenRowsIn(sheet: Buffer) {
  const hidden = new Set<number>()
  if (!sheet.includes('hidden=')) return hidden
  let row = 0
  for (const [tag] of sheet.toString('latin1').matchAll(/<(?:\w+:)?row\b[^<>]*/g)) {
    row = Number(addressOf(tag) ?? row + 1)
    if (['1', 'true'].includes(hiddenOf(tag) ?? '')) hidden.add(row)
  }
  return hidden
}

const layoutOf = (sheet: Buffer = Buffer.alloc(0)) => ({ merged: mergedCellsIn(sheet), hidden: hiddenRowsIn(sheet) })

/** By the name of their sheet. */
function layoutsIn(parts: Map<string, Buffer>) {
  const tagsIn = (path: string) => (parts.get(path)?.toString() ?? '').split('<')
  const targets = new Map(tagsIn('xl/_rels/workbook.xml.rels').map((tag) => [idOf(tag), targetOf(tag)]))
  const sheets = tagsIn('xl/workbook.xml').filter((tag) => /^(\w+:)?sheet\s/.test(tag))
  return new Map(
    sheets.map((tag) => {
      const sheet = parts.get(`xl/${targets.get(relationOf(tag))?.replace(/^\/xl\//, '')}`)
      return [decode(nameOf(tag) ?? ''), layoutOf(sheet)]
    }),
  )
}

export async function openWorkbook(file: DatasetFile) {
  requireKind(await file.slice(0, 8), 'XLSX')
  if (file.size > MAX_WORKBOOK_BYTES) throw tooLarge()
  const archive = await file.slice(0, file.size)
  try {
    const parts = await unzip(archive)
    const formatters = formattersIn(parts.get('xl/styles.xml')?.toString() ?? '')
    for (const [path, part] of parts)
      if (/^xl\/worksheets\/[^/]+$/.test(path)) parts.set(path, Buffer.from(asShown(part.toString(), formatters)))
    const layouts = layoutsIn(parts)
    const stored = zipSync(Object.fromEntries(parts), { level: 0 })
    parts.clear()
    const sheets = await readXlsxFile(Buffer.from(stored.buffer, stored.byteOffset, stored.length), {
      trim: false,
      parseNumber: plainNumber,
    })
    return sheets.map(({ sheet, data }) => ({ sheet, data, ...(layouts.get(sheet) ?? layoutOf()) }))
  } catch (error) {
    if (error instanceof ForgeError) throw error
    throw badInput('The workbook is damaged or cut short. Open it in a spreadsheet and save it again.')
  }
}

// One sheet of a workbook, as rows of the text that its cells show.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { formatCellDate, formatPlainNumber, TIMES_DAY } from './cell-format.ts'
import { MAX_SHEET_CELLS } from '../limits.ts'
import type { TableRecord } from '../formats/table.ts'
import { isTrue, walkXml, type XmlAttributes } from './workbook-xml.ts'

/** Rows and columns count from 1. */
export interface MergedCell {
  column: number
  firstRow: number
  lastRow: number
}

function parseAddress(address: string) {
  const [, letters = '', row] = /^([A-Z]+)(\d+)$/.exec(address) ?? []
  return { column: [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0), row: Number(row) }
}

/** `strings` are the workbook's shared strings, and `formatters` are by the number of a cell's style. */
export function parseWorksheet(xml: Buffer, strings: string[], formatters: ((stored: string) => string)[]) {
  const records: TableRecord[] = []
  const merged: MergedCell[] = []
  let [line, column, width, isHidden, hasFormula] = [0, 0, 0, false, false]
  let cell: XmlAttributes = {}
  const address = () => cell.r ?? `${column} of row ${line}`

  function cellText(stored: string) {
    const { t: type = 'n', s: style = 0 } = cell
    if (stored === '' && hasFormula && type === 'n') {
      throw badInput(
        `The formula in cell ${address()} has no saved result. Open the workbook in a spreadsheet and save it.`,
      )
    }
    if (stored === '') return ''
    if (type === 'n') return (formatters[Number(style)] ?? formatPlainNumber)(stored)
    if (type === 'b') return isTrue(stored) ? 'TRUE' : 'FALSE'
    if (type === 'd') {
      const moment = stored.replace(/^T?(?=\d\d:)/, `${TIMES_DAY}T`)
      // With no zone, `Date.parse` would take the server's.
      return formatCellDate(Date.parse(/T[\d:.]+$/.test(moment) ? `${moment}Z` : moment))
    }
    const text = type === 's' ? strings[Number(stored)] : stored
    if (text === undefined) throw new Error('A shared string is missing')
    return text.replace(/\r\n?/g, '\n')
  }

  function addCell(text: string) {
    if (text === '') return
    width = Math.max(width, column)
    // Every empty cell up to the furthest one is filled in.
    if (line * width > MAX_SHEET_CELLS) {
      throw new ForgeError(
        'TOO_LARGE',
        `A sheet reaches as far as cell ${address()}. Clear stray cells, or save it as CSV.`,
      )
    }
    while (records.length < line) records.push({ line: records.length + 1, unit: 'row', values: [], isHidden })
    const values = records[line - 1]?.values
    if (!values || line < records.length || column <= values.length) throw new Error('A cell is out of order')
    while (values.length < column - 1) values.push('')
    values.push(text)
  }

  walkXml(xml, {
    open(name, attributes) {
      if (name === 'c') {
        cell = attributes()
        const place = cell.r ? parseAddress(cell.r) : { column: column + 1, row: line }
        column = place.column
        line = place.row
        hasFormula = false
      } else if (name === 'f') hasFormula = true
      else if (name === 'row') {
        const { r, hidden } = attributes()
        line = r ? Number(r) : line + 1
        column = 0
        isHidden = isTrue(hidden)
      } else if (name === 'mergeCell') {
        const [first, last] = (attributes().ref ?? '').split(':').map(parseAddress)
        if (first && last) merged.push({ column: first.column, firstRow: first.row, lastRow: last.row })
      }
    },
    close: (name, takeText) => name === 'c' && addCell(cellText(takeText())),
  })
  for (const { values } of records) while (values.length < width) values.push('')
  return { records, merged }
}

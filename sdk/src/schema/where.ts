// Picks a dataset's items by the values of their columns.
import * as z from 'zod'
import { text } from './validation.ts'

const NOT_A_VALUE = 'must be text, a number, true, false or null'

const value = z.union([text(1000), z.number(), z.boolean(), z.null()], { error: NOT_A_VALUE })

export const whereSchema = z
  .record(
    text(200).min(1),
    z.union([value, z.array(value).min(1).max(1000)], { error: `${NOT_A_VALUE}, or a list of those` }),
  )
  .refine((where) => Object.keys(where).length > 0, 'must name a column')
  .refine((where) => Object.keys(where).length <= 20, 'must name at most 20 columns')
  .describe('Columns and their values. An item must match every column, and any value of a list. null is a blank.')

export type Where = z.output<typeof whereSchema>

export type WhereValue = z.output<typeof value>

/** "category = safety or abuse, language = en". */
export const formatWhere = (where: Where) =>
  Object.entries(where)
    .map(([column, values]) => {
      const shown = [values].flat().map((each) => String(each ?? '').trim() || '(blank)')
      return `${column} = ${shown.join(' or ')}`
    })
    .join(', ')

// The parts that an investigation and an answer of Brok's are made of. Every id in them opens through `node`.
import type { Basis } from '../record/vocabulary.ts'

export interface Statement {
  text: string
  basis: Basis
  references: string[]
}

/** Drops what a condition left out. */
export const compact = <Value>(values: (Value | false | '' | null | undefined)[]) => values.filter(Boolean) as Value[]

const withBasis =
  (basis: Basis) =>
  (text: string, ...ids: (string | null | undefined | false)[]): Statement => ({
    text,
    basis,
    references: [...new Set(compact(ids))],
  })

export const say = withBasis('DERIVED')
export const infer = withBasis('INFERRED')
export const suggest = withBasis('SUGGESTED')
export const sayUnknown = withBasis('UNKNOWN')

/** Something to do next, on the page of an id. With `against`, on the page that compares that job with it. */
export interface Action {
  text: string
  id: string
  against?: string | undefined
  /** A page to open in place of the id's own. */
  view?: 'investigation' | 'graph' | 'advisor' | undefined
}

export function formatActionPath({ id, against, view }: Action) {
  const query = [against && `against=${against}`, view && `view=${view}`].filter(Boolean).join('&')
  return `/open/${encodeURIComponent(id).replaceAll('%3A', ':')}${query && `?${query}`}`
}

/** `about` is the id of what the question refers to. */
export interface FollowUp {
  question: string
  about: string | null
}

/** Word for word, in quotation marks. */
export const quote = (text: string) => `“${text}”`

export const formatIsoMinute = (time: Date) => `${time.toISOString().slice(0, 16)}Z`

export const formatIsoDay = (time: Date) => time.toISOString().slice(0, 10)

/** A list that is read as prose names this many, and counts the rest. */
export const MAX_LISTED = 5

import * as z from 'zod'
import { stripSecretMarks } from '../template.ts'

const MANAGED = /^(host|connection|content-length|transfer-encoding|keep-alive|upgrade|expect|accept-encoding)$/i

const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, 'is not a valid header name')
  .refine((name) => !MANAGED.test(name), 'is a header that Forge sets itself')

const headerValue = z
  .string()
  .trim()
  .min(1)
  .max(8000, { abort: true })
  .overwrite(stripSecretMarks)
  .regex(/^[\t -~]*$/, 'must be one line of ASCII text')

/** A null value stands for the secret that is already stored under that name for the same origin. */
export const headersSchema = z
  .record(headerName, headerValue.nullable())
  .refine((headers) => Object.keys(headers).length <= 30, 'must have at most 30 entries')
  .refine((headers) => listHeaderNames(headers).length === Object.keys(headers).length, 'names one header twice')

/** What a version pins of its headers. The values are secrets, stored apart and read live. */
export function listHeaderNames(headers: Record<string, string | null> = {}): string[] {
  return [...new Set(Object.keys(headers).map((name) => name.toLowerCase()))].sort()
}

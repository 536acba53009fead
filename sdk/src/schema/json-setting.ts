// A setting that is any JSON object, such as `parameters`. GraphQL and Prisma read numbers as doubles, so an object
// whose numbers would not survive that is given and stored as its JSON text. A schema is stored as text too, since `jsonb` sorts keys.
import { isSafeNumber, LosslessNumber } from 'lossless-json'
import * as z from 'zod'
import { isJsonObject, getMember, parseJson, stringifyJson, tryParseJson, type Json, type JsonObject } from '../json.ts'
import { fitsJsonb, NOT_STORABLE, storableJson } from './validation.ts'

/** What comes from a Json column is JSON already. `z.json()` would walk all of it, and cannot be compiled. */
export const storedJson = z.custom<z.core.util.JSONType>()

export const storedSetting = z.union([z.record(z.string(), storedJson), z.string()])

export type JsonSetting = z.output<typeof storedSetting>

export const parseJsonSetting = (setting: JsonSetting | undefined) =>
  (typeof setting === 'string' ? parseJson(setting) : setting) as JsonObject | undefined

function listNumbers(value: Json): (number | LosslessNumber)[] {
  if (typeof value === 'number' || value instanceof LosslessNumber) return [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(listNumbers) : []
}

const isUnsafeInteger = (number: unknown) => Number.isInteger(number) && !Number.isSafeInteger(number)

/** Parses JSON text to an object, unless that would change a number or leave one that looks rounded. */
function toObjectIfExact(setting: JsonSetting): JsonSetting {
  if (typeof setting !== 'string') return setting
  const value = parseJson(setting)
  const survives = (digits: string) => isSafeNumber(digits) && !isUnsafeInteger(Number(digits))
  return listNumbers(value).map(String).every(survives) ? JSON.parse(setting) : stringifyJson(value)
}

/** Whether it holds a schema with several properties. A model writes them, and a validator checks them, in their order. */
function holdsSchema(value: Json): boolean {
  if (typeof value !== 'object' || value === null) return false
  const properties = getMember(value, 'properties')
  return (isJsonObject(properties) && Object.keys(properties).length > 1) || Object.values(value).some(holdsSchema)
}

const preserveKeyOrder = (setting: JsonSetting) =>
  typeof setting !== 'string' && holdsSchema(setting as Json) ? JSON.stringify(setting) : setting

const NOT_AN_OBJECT = 'must be a set of keys and values'

const objectText = z
  .string()
  .max(100_000)
  .refine((text) => isJsonObject(tryParseJson(text)), `${NOT_AN_OBJECT}, or the JSON text of one`)
  .refine((text) => fitsJsonb(tryParseJson(text) ?? null), NOT_STORABLE)

const objectOrText = z.union([storableJson, objectText], { error: NOT_AN_OBJECT }) as z.ZodType<JsonSetting>

export const jsonSchema = objectOrText.transform((schema): JsonSetting =>
  JSON.stringify(typeof schema === 'string' ? JSON.parse(schema) : schema),
)

/** As the API gives it back: an object, unless that would round a number. */
export const toApiSetting = (setting: JsonSetting | undefined) => setting && toObjectIfExact(setting)

/** For what is only shown. */
export const displayJsonSchema = objectOrText.transform(toObjectIfExact)

/** For what is sent or compared. */
export const exactJsonSchema = objectOrText
  .refine(
    (setting) => !listNumbers(setting as Json).some(isUnsafeInteger),
    'holds an integer over 9,007,199,254,740,991, which would be rounded. Give the whole object as JSON text',
  )
  .transform((setting) => preserveKeyOrder(toObjectIfExact(setting)))

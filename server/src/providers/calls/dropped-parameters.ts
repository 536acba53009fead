// Finds the parameters that do not reach a provider as written, by building the request with and without each.
import {
  isJsonObject,
  getMember,
  tryParseJsonFast,
  stringifyJson,
  type Json,
  type JsonObject,
} from '@broks-forge/sdk/json'
import { parseJsonSetting, type JsonSetting } from '@broks-forge/sdk/schema/json-setting'
import { createModelBackend } from './client.ts'
import { withBaseUrl } from '../pasted-url.ts'
import type { ProviderPin } from '../pin.ts'
import { toChatRequest, settingName } from './request.ts'

const MESSAGES = [{ role: 'user', content: 'Hi' }]

/** The body that a call would send. Rejects as the call would, if the request cannot be made. */
function buildRequestBody(pin: ProviderPin, model: string, parameters: JsonObject) {
  const request = toChatRequest({ model, messages: MESSAGES, parameters: stringifyJson(parameters) })
  return new Promise<string>((resolve, reject) => {
    const unsent = (_url: string, body = '') => {
      resolve(body)
      return Promise.reject(new Error('Not sent'))
    }
    createModelBackend(pin, unsent).generate(request).catch(reject)
  })
}

/** Another value where there is one, since leaving out a value that is also the default would change nothing. */
function differentValue(name: string, value: Json): Json {
  if (typeof value === 'boolean') return !value
  if (typeof value === 'number') return value === 1 ? (settingName(name) === 'maxOutputTokens' ? 2 : 0) : 1
  if (settingName(name) === 'toolChoice') return value === 'auto' ? 'none' : 'auto'
  return null
}

const countOccurrences = (number: number, body: string) =>
  (body.match(/(?<=:)[\d.e+-]+(?=[,}])/g) ?? []).filter((digits) => Number(digits) === number).length

const isEmpty = (value: Json) => value === null || (Array.isArray(value) && value.length === 0)

const without = (key: string, object: Json | undefined) =>
  isJsonObject(object) ? Object.fromEntries(Object.entries(object).filter(([name]) => name !== key)) : {}

/** For each option of a function, such as `strict`, the tools without it. */
function toolVariants(tools: Json[]): [option: string, tools: Json[]][] {
  const functions = tools.filter((tool) => getMember(tool, 'function'))
  const options = functions
    .flatMap((tool) => [without('function', tool), without('name', getMember(tool, 'function'))])
    .flatMap((object) => Object.keys(object).filter((key) => object[key] && !['type', 'parameters'].includes(key)))
  return [...new Set(options)].map((option) => [
    option,
    tools.map((tool) =>
      functions.includes(tool)
        ? { ...without(option, tool), function: without(option, getMember(tool, 'function')) }
        : tool,
    ),
  ])
}

/**
 * The names, as they were written, of the parameters that are left out or whose number is cut to the model's limit. An
 * option of a tool is named as in `tools.strict`. Nothing is sent.
 */
export async function findDroppedParameters(stored: ProviderPin, model: string, parameters: JsonSetting | undefined) {
  const written = tryParseJsonFast(stringifyJson(parseJsonSetting(parameters) ?? {})) as JsonObject
  const entries = Object.entries(written).filter(([, value]) => !isEmpty(value))
  if (entries.length === 0) return []
  const pin = withBaseUrl(stored)
  const body = await buildRequestBody(pin, model, written)
  // If the request cannot be made with the change, the parameter was read.
  const bodyWith = (change: JsonObject) => buildRequestBody(pin, model, { ...written, ...change }).catch(() => '')

  const dropped: string[] = []
  for (const [name, value] of entries) {
    const other = await bodyWith({ [name]: differentValue(name, value) })
    const isSent =
      typeof value === 'number' ? countOccurrences(value, body) > countOccurrences(value, other) : body !== other
    if (!isSent) dropped.push(name)
    if (!isSent || name !== 'tools' || !Array.isArray(value)) continue
    for (const [option, tools] of toolVariants(value))
      if ((await bodyWith({ tools })) === body) dropped.push(`tools.${option}`)
  }
  return dropped
}

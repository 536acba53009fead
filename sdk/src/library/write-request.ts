// Takes the functions out of `evaluate`'s options, and writes the rest as JSON. The forked process validates that.
import type { CodeRole } from '../code/local-code.ts'
import type { ServedFunction } from '../code/serve-functions.ts'
import { badInput } from '../errors.ts'
import { hashFunction } from './hash-function.ts'
import { JOB_COMMANDS, type EvaluateRequest } from './messages.ts'
import { writeJson } from './write-json.ts'

type Settings = Record<string, unknown>

export const isSettings = (value: unknown): value is Settings =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

const ROLES = {
  // An agent's constants are often keys and ports. They would make a version at each run, and refuse each resume.
  agent: { key: 'run', alternatives: ['url', 'provider', 'module', 'command'], depth: 'functions' },
  scorer: { key: 'score', alternatives: ['module'], depth: 'constants' },
} as const

function readText(options: Settings, key: string) {
  const value = options[key]
  if (value === undefined || (typeof value === 'string' && value !== '')) return value
  throw badInput(`${key} must be text, and not empty.`)
}

function readJobCommand(options: Settings) {
  const [from, second] = JOB_COMMANDS.flatMap((command) => {
    const id = readText(options, command)
    return id === undefined ? [] : { command, id }
  })
  if (from && second) throw badInput(`Give either ${from.command} or ${second.command}.`)
  return from
}

function readReuse(options: Settings) {
  const [from, reuse, { regrade = false }] = [readJobCommand(options), readText(options, 'reuse'), options]
  if (typeof regrade !== 'boolean') throw badInput('regrade must be true or false.')
  if (regrade && from?.command !== 'rescore') throw badInput('regrade needs rescore.')
  if (reuse && from) throw badInput(`Give either reuse or ${from.command}.`)
  return { reuse, regrade }
}

export function writeRequest({ where, onlyFailed, limit, dryRun = false, ...options }: Settings) {
  if (typeof dryRun !== 'boolean') throw badInput('dryRun must be true or false.')
  const functions: Record<string, ServedFunction> = {}
  const hashes: Record<string, string> = {}

  function takeFunction(role: CodeRole, holder: unknown, place: string) {
    if (!isSettings(holder) || (role === 'scorer' && holder.type !== 'CODE')) return holder
    const { key, alternatives, depth } = ROLES[role]
    const { [key]: given, ...rest } = holder
    const other = alternatives.find((each) => rest[each] !== undefined)
    if (given === undefined && other) return rest
    if (given === undefined)
      throw badInput(`${place} needs a function as ${key}, or else ${alternatives.join(' or ')}.`)
    if (typeof given !== 'function') throw badInput(`${place}.${key} must be a function.`)
    if (other) throw badInput(`${place} takes either ${key} or ${other}.`)
    const name = `${place}.${key}`
    functions[name] = { role, run: given.bind(holder) as ServedFunction['run'] }
    hashes[name] = hashFunction(given, rest.version === undefined ? depth : 'source')
    const label = role === 'scorer' && given.name !== key ? given.name : ''
    return { ...rest, module: name, ...(label && { label: rest.label ?? label }) }
  }

  const takeFunctions = (role: CodeRole, list: unknown, place: string) =>
    Array.isArray(list) ? list.map((holder, index) => takeFunction(role, holder, `${place}[${index}]`)) : list

  const {
    signal,
    junit,
    markdown,
    resume,
    retry,
    rescore,
    topUp,
    reuse,
    regrade,
    agent,
    metrics,
    matrix,
    dataset,
    ...rest
  } = options
  const items =
    isSettings(dataset) && Array.isArray(dataset.items) && dataset.items.length > 0 ? dataset.items : undefined
  const settings = {
    ...rest,
    agent: takeFunction('agent', agent, 'agent'),
    metrics: takeFunctions('scorer', metrics, 'metrics'),
    matrix: isSettings(matrix) ? { ...matrix, agents: takeFunctions('agent', matrix.agents, 'matrix.agents') } : matrix,
    // One blank item is left for the schema to see.
    dataset: items ? { ...(dataset as Settings), items: [''] } : dataset,
  }
  const request: EvaluateRequest = {
    settings: writeJson(settings),
    items: items && writeJson(items, 'dataset.items'),
    hashes,
    from: readJobCommand(options),
    ...readReuse(options),
    part: writeJson({ where, onlyFailed, limit }),
    dryRun,
    files: { junit: readText(options, 'junit'), markdown: readText(options, 'markdown') },
  }
  if (request.from && (where ?? onlyFailed ?? limit) !== undefined)
    throw badInput(`${request.from.command} keeps the items of its job, so it takes no where, onlyFailed or limit.`)
  if (request.from && dryRun) throw badInput(`dryRun is for a new job, and not for ${request.from.command}.`)
  return { request, functions }
}

// From a config's tests, scenarios and defaults to a flat list of cases.
import path from 'node:path'
import { badInput } from '@broks-forge/sdk/errors'
import { LeftOver } from '../report.ts'
import { isRecord } from '../runtime/assertion.ts'
import { readCsvTests } from './csv-tests.ts'
import type { Prompt } from './prompts.ts'
import type { Reading } from './reading.ts'
import { listEntries, listUnknownKeys, requireShape, scenarioShape, testShape } from './shapes.ts'
import type { Config, TestOptions, WrittenTest } from './shapes.ts'
import { DATA_FILE, isFileUrl, parseReference } from './source.ts'
import type { Vars } from './template.ts'
import { expandVars, MAX_CASES, resolveVars } from './variables.ts'

interface Test extends Pick<WrittenTest, 'description' | 'threshold' | 'metadata' | 'providerOutput'> {
  place: string
  vars: Vars
  /** Each with its place, and whether it is one of `defaultTest`'s. */
  assert: [written: unknown, place: string, isDefault?: boolean][]
  options: TestOptions
  /** Tells the variants of scenarios apart. */
  conversation?: object
  /** The files that its own assertions name are then read as templates, and not trimmed. */
  isFromFile?: boolean
  assertScoringFunction?: unknown
  provider?: unknown
  providers?: WrittenTest['providers']
  prompts?: WrittenTest['prompts']
  /** What was left over of it. While there is any, it cannot pass. */
  blockers: string[]
}

/** A test with one value for each variable. */
export interface Case extends Omit<Test, 'assertScoringFunction'> {
  /** The only prompt that it runs with. */
  prompt?: Prompt
}

function toTest(given: unknown, place: string, reading: Reading, folder = '.'): Test {
  const { source, report } = reading
  const written = requireShape(testShape, given, place)
  const blockers: string[] = []
  const unknown = listUnknownKeys(testShape, written)
  const isTest = unknown.length === 0 || unknown.length < Object.keys(written).length
  for (const key of unknown) {
    if (key === '$ref') report.leaveOver(place, 'Its $ref leads to nothing in a local file.', blockers)
    else if (!isTest) report.leaveOver(place, 'It has no key of a test, such as vars or assert.', blockers)
    else report.note(`${source.locate(written, key)} is not a key of a test, so promptfoo ignores it too.`)
  }
  const readVars = (files: string[]): Vars => {
    const names = files.flatMap((file) => source.findFiles(path.join(folder, parseReference(file).file)))
    return Object.assign({}, ...names.map((file) => source.loadAll(source.readData(file))))
  }
  const { vars, options } = written
  return {
    ...written,
    place,
    vars: (isRecord(vars) ? vars : report.attempt(place, () => readVars([vars ?? []].flat()), blockers)) ?? {},
    assert: listEntries(source, written, 'assert'),
    options: options ?? {},
    blockers,
  }
}

function readTestFile(file: string, reading: Reading, depth: number) {
  const { source } = reading
  if (/\.csv$/i.test(file)) return readCsvTests(source, file).map((row) => toTest(row, source.locate(row), reading))
  if (!DATA_FILE.test(file) && !/\.jsonl$/i.test(file))
    throw new LeftOver(`The tests in ${file} are not read. Save them as CSV, YAML, JSON or JSON Lines.`)
  const data = source.readData(file)
  const entries = listEntries(source, source.place({ data }, source.show(file)), 'data')
  return readTests(entries, reading, path.dirname(file), depth + 1).map((test) => ({ ...test, isFromFile: true }))
}

function readTests(entries: [unknown, string][], reading: Reading, folder = '.', depth = 0): Test[] {
  return entries.flatMap(([entry, place]) => {
    if (Array.isArray(entry)) return readTests(listEntries(reading.source, { entry }, 'entry'), reading, folder, depth)
    const reference = isRecord(entry) && typeof entry.path === 'string' ? entry.path : entry
    if (typeof reference !== 'string') return toTest(entry, place, reading, folder)
    const tests = reading.report.attempt(place, () => {
      const { file, isCode } = parseReference(reference)
      if (isCode) throw new LeftOver(`${file} makes tests by code, and an import runs none. Save them as a file.`)
      if (/^\w+:\/\//.test(file)) throw new LeftOver('These tests are remote, and an import fetches nothing.')
      if (depth > 10) throw new LeftOver('Its files refer to each other in a circle.')
      return reading.source.findFiles(file).flatMap((name) => readTestFile(name, reading, depth))
    })
    return tests ?? []
  })
}

const withoutUnset = <Value extends object>(value: Value) =>
  Object.fromEntries(Object.entries(value).filter(([, entry]) => entry != null)) as Value

const merge = (under: Test, over: Test): Test => ({
  ...under,
  ...withoutUnset(over),
  vars: { ...under.vars, ...over.vars },
  options: { ...under.options, ...withoutUnset(over.options) },
  metadata: { ...under.metadata, ...over.metadata },
  assert: [...under.assert, ...over.assert],
  blockers: [...under.blockers, ...over.blockers],
})

function readScenarios(config: Config, reading: Reading) {
  const { source, report } = reading
  const entries = listEntries(source, config, 'scenarios').flatMap(([entry, place]) => {
    const loaded = isFileUrl(entry) ? (report.attempt(place, () => source.load(entry)) ?? []) : entry
    return [loaded].flat().map((each: unknown) => [each, isRecord(each) ? source.locate(each) : place] as const)
  })
  return entries.flatMap(([entry, place]) => {
    const scenario = requireShape(scenarioShape, entry, place)
    const tests = readTests(scenario.tests == null ? [[{}, place]] : listEntries(source, scenario, 'tests'), reading)
    return readTests(listEntries(source, scenario, 'config'), reading).flatMap((variant) => {
      // Each variant is a conversation of its own.
      variant.conversation = variant
      return tests.map((test) => merge(variant, test))
    })
  })
}

function toCases(test: Test, { source, report, env }: Reading): Case[] {
  const { place, options, blockers } = test
  const unconverted = [
    test.assertScoringFunction && 'assertScoringFunction is not converted. Write it as a CODE metric.',
    options.transformVars && 'transformVars is code, and an import runs none. Write its results as variables.',
    options.storeOutputAs && 'storeOutputAs is not converted. Write those tests as one item with `turns`.',
  ]
  for (const message of unconverted) if (message) report.leaveOver(place, String(message), blockers)
  const expand = () => (options.disableVarExpansion ? [test.vars] : expandVars(test.vars, source))
  return (report.attempt(place, expand, blockers) ?? [test.vars]).map((vars) => {
    const own = [...blockers]
    return { ...test, vars: report.attempt(place, () => resolveVars(vars, source, env), own) ?? vars, blockers: own }
  })
}

export function readCases(config: Config, reading: Reading) {
  const { source, report } = reading
  const place = source.locate(config, 'defaultTest')
  const { defaultTest } = config
  const blockers: string[] = []
  const loaded = isFileUrl(defaultTest) ? report.attempt(place, () => source.load(defaultTest), blockers) : defaultTest
  const defaults = toTest(loaded ?? {}, place, reading)
  defaults.blockers.push(...blockers)
  defaults.assert = defaults.assert.map(([written, at]) => [written, at, true])

  const before = report.leftOvers.size
  const tests = [...readTests(listEntries(source, config, 'tests'), reading), ...readScenarios(config, reading)]
  // With no tests, promptfoo runs each prompt once.
  if (tests.length === 0)
    tests.push({ ...toTest({}, source.locate(config), reading), blockers: [...report.leftOvers].slice(before) })

  const cases: Case[] = []
  for (const test of tests) {
    const merged = merge({ ...defaults, description: undefined }, test)
    if (test.options.disableDefaultAsserts === true) merged.assert = test.assert
    for (const each of toCases({ ...merged, providerOutput: test.providerOutput }, reading)) cases.push(each)
    if (cases.length > MAX_CASES) throw badInput(`${test.place}: The tests make over 100,000 cases.`)
  }
  return cases
}

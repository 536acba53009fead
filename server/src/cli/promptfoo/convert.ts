// From a promptfoo config to the parts of a suite.
import path from 'node:path'
import { badInput } from '@broks-forge/sdk/errors'
import { truncate } from '@broks-forge/sdk/format'
import { slugify, toStorableText } from '@broks-forge/sdk/text'
import { MAX_CHECK_KEYS } from '../../metrics/check-limits.ts'
import { convertAgents, createUrlAgent, withScorerValues, type Agent } from './agents/agents.ts'
import { ModelProviders } from './agents/models.ts'
import { deriveOutputShape } from './agents/tools.ts'
import { convertChecks, type Check, type Checking } from './checks/checks.ts'
import { findGrader, isJudged } from './checks/judges.ts'
import { layOutChecks } from './checks/layout.ts'
import { Columns } from './columns.ts'
import { readCsvTests } from './config/csv-tests.ts'
import { readPrompts, renderPrompt, type Prompt } from './config/prompts.ts'
import { readProviders, type Provider } from './config/providers.ts'
import type { Reading } from './config/reading.ts'
import { configShape, requireShape, type Config } from './config/shapes.ts'
import { parseReference, Source } from './config/source.ts'
import { renderTemplate } from './config/template.ts'
import { readCases, type Case } from './config/tests.ts'
import { findConversations, joinTurns, toTurnChecks } from './conversations.ts'
import { escapeVariables, mapStrings } from './escapes.ts'
import { findSimulatedUser, pairWithPrompts, reportProviderTies } from './pairing.ts'
import { convertPrompts, type Row, type Wording } from './prompts.ts'
import { Report } from './report.ts'
import { convertRunOptions } from './run-options.ts'
import { isRecord } from './runtime/assertion.ts'
import { Scripts } from './scripts.ts'

const MAX_METRICS = 50

/** A file of tests may stand alone. */
function readConfig(source: Source, file: string): Config {
  if (parseReference(file).isCode)
    throw badInput(`${file} is code, and an import runs none. Save the config as YAML or JSON.`)
  if (/\.csv$/i.test(file)) {
    const tests = source.readOrRefuse((name) => readCsvTests(source, name))
    if (tests.length === 0) throw badInput(`${file} has no tests.`)
    return { tests }
  }
  const data = source.readOrRefuse((name) => source.readData(name))
  if (Array.isArray(data) && data.length > 0) return { tests: `file://${path.resolve(file)}` }
  const isConfig =
    isRecord(data) && ['prompts', 'providers', 'targets', 'tests', 'scenarios'].some((key) => key in data)
  if (!isConfig || 'agent' in data)
    throw badInput(`${file} is not a promptfoo config, which has prompts, providers and tests.`)
  return requireShape(configShape, data, file)
}

/** With no prompts, the tests' one variable is sent, or else the one that is named like an input. */
function choosePrompts(config: Config, cases: Case[], reading: Reading, blockers: string[]): Prompt[] {
  const { report, source } = reading
  const before = report.leftOvers.size
  const prompts = readPrompts(config, reading)
  if (prompts.length > 0) return prompts
  blockers.push(...[...report.leftOvers].slice(before))
  const names = [...new Set(cases.flatMap(({ vars }) => Object.keys(vars)))]
  const [name, other] = names.includes('prompt')
    ? ['prompt']
    : names.length === 1
      ? names
      : names.filter((each) => /^(input|question|query)$/i.test(each))
  const place = source.locate(config, 'prompts')
  if (blockers.length === 0 && (name === undefined || other !== undefined))
    report.leaveOver(place, 'There is no prompt, and no variable that is plainly the input.', blockers)
  const raw = /^\w+$/.test(name ?? 'prompt') ? `{{${name ?? 'prompt'}}}` : `{{ ${name} }}`
  return [{ place, raw, aliases: [], name: undefined, config: {} }]
}

/** Forge would store a mark in place of such a character, and then send or expect another text than promptfoo does. */
function reportUnstorable(cases: Case[], prompts: Prompt[], report: Report) {
  for (const { place, vars, assert, options, prompt, blockers } of cases) {
    const templates = (prompt ? [prompt] : prompts).map(({ raw }) => raw)
    mapStrings([vars, assert.map(([written]) => written), options.prefix, options.suffix, templates], (text) => {
      if (toStorableText(text) !== text)
        report.leaveOver(place, 'It or its prompt has a NUL or a lone surrogate, which Forge cannot store.', blockers)
    })
  }
}

/** They must agree, since one set of checks grades every agent. */
function findSharedTransform(providers: Provider[], { report }: Reading, blockers: string[]) {
  const [transform, ...others] = new Set(providers.map((provider) => provider.transform))
  if (others.length === 0) return transform
  for (const { place } of providers.filter((provider) => provider.transform))
    report.leaveOver(place, 'Its transform is not that of the other providers.', blockers)
  return undefined
}

/** Forge's `passThreshold` weighs passes and not scores, and holds for every case. */
function weighNatively(cases: Case[], checking: Checking) {
  const [threshold, ...others] = new Set(cases.map((test) => test.threshold))
  if (threshold == null || threshold <= 0 || threshold > 1 || others.length > 0) return undefined
  const isPlain = ({ metric, assertion }: Check, test: Case) =>
    metric &&
    !isJudged(assertion) &&
    Number.isInteger(assertion.weight) &&
    assertion.weight > 0 &&
    test.assert.some(([written]) => written === assertion.written)
  const trial = { ...checking, report: new Report() }
  const fits = cases.every((test) => {
    const copy = { ...test, blockers: [...test.blockers] }
    return convertChecks(copy, trial, true).every((check) => isPlain(check, test)) && copy.blockers.length === 0
  })
  return fits ? threshold : undefined
}

function convertSimulator(user: Provider, rows: Row[], checking: Checking) {
  const { models, report, env } = checking
  for (const { test, cells } of rows) {
    const render = () => renderTemplate(String(user.config.instructions ?? '{{instructions}}'), test.vars, env)
    cells.goal = report.attempt(test.place, render, test.blockers)
  }
  report.note("The simulated user is played by the judges' model, and not by promptfoo's service.")
  const model = report.attempt(user.place, () =>
    models.convert(findGrader('text', rows[0]?.test.options.provider, user.place, checking)),
  )
  return { ...model, maxTurns: user.config.maxTurns }
}

function listCalls(cases: Case[], prompts: Prompt[], { env }: Reading) {
  return cases.flatMap(({ vars, options: { prefix, suffix }, prompt: own }) =>
    (own ? [own] : prompts).map(({ raw }) => ({
      ...vars,
      prompt: new Report().attempt('', () => renderPrompt((prefix ?? '') + raw + (suffix ?? ''), vars, env)) ?? raw,
    })),
  )
}

/** The cells that only code reads. A test's assertions are among them if one names them, and none has a grader's key. */
function describeForCode({ vars, assert }: Case, columns: Columns) {
  const nulls = Object.keys(vars).filter((name) => vars[name] === null)
  const written = assert.map(([each]) => each)
  const text = JSON.stringify(written)
  const isRead =
    /\btest\W{1,8}(get\W{1,4})?assert\b/.test(text) && !text.includes('"provider":') && written.every(isRecord)
  return {
    ...(nulls.length > 0 && { [columns.claim('null_vars')]: nulls }),
    ...(isRead && { [columns.claim('assert')]: written }),
  }
}

/** `folder` is where the suite will be written. */
export function convertConfig(file: string, folder: string, url: string | undefined) {
  const [source, report] = [new Source(file), new Report()]
  const config = readConfig(source, file)
  const reading = { source, report, env: config.env ?? {} }
  const isReplaced = url !== undefined
  /** What bears on every case. */
  const blockers: string[] = []

  const written = readCases(config, reading)
  const providers = readProviders(config, isReplaced ? { ...reading, report: new Report() } : reading)
  const runOptions = convertRunOptions(config, isReplaced ? [] : providers, written, reading, blockers)
  const allPrompts = choosePrompts(config, written, reading, blockers)
  const { cases, prompts } = pairWithPrompts(written, allPrompts)
  const transform = isReplaced ? undefined : findSharedTransform(providers, reading, blockers)
  for (const test of cases) test.blockers.push(...blockers)
  reportUnstorable(cases, prompts, report)

  const tools = {
    columns: new Columns(cases),
    models: new ModelProviders(reading),
    scripts: new Scripts(source, folder),
  }
  const { columns, models } = tools
  const agents: Agent[] = isReplaced
    ? [createUrlAgent(escapeVariables(url.trim()))]
    : convertAgents(providers, reading, { ...tools, listCalls: () => listCalls(cases, prompts, reading) })
  if (agents.length === 0) {
    report.leaveOver(source.locate(config), 'No provider was converted. Set AGENT_URL, or import again with --url.')
    agents.push(createUrlAgent('${AGENT_URL}'))
  }
  tools.scripts.hasResponse = agents.every(({ code }) => code)
  const user = findSimulatedUser(cases, reading)
  const isSimulated = user !== undefined
  reportProviderTies({ cases, prompts: allPrompts, providers }, reading, { isReplaced, isSimulated })

  const shape = isSimulated ? { isTranscript: true } : deriveOutputShape(providers)
  const checking = {
    ...reading,
    ...tools,
    providers,
    shape,
    transform,
    reportsLatency: agents.some((agent) => agent.reportsLatency),
  }
  const sendsMessages = !isSimulated && agents.every(({ code, settings }) => !code && !settings.body)
  const conversations = sendsMessages ? findConversations(prompts, cases, reading) : undefined
  const passThreshold = conversations ? undefined : weighNatively(cases, checking)
  const isWeighed = passThreshold !== undefined
  const described = (test: Case) => ({
    [columns.claim('description')]: test.description,
    ...columns.toCells(test),
    [columns.claim('metadata')]: Object.keys(test.metadata ?? {}).length > 0 ? test.metadata : undefined,
  })
  const rows = cases.map((test) => {
    const checks = convertChecks(test, checking, isWeighed)
    return { test, cells: described(test), checks: conversations ? toTurnChecks(checks, test, reading) : checks }
  })
  const simulator = user && convertSimulator(user, rows, checking)

  const hasScorers = rows.some(({ checks }) => checks.some(({ code }) => code))
  if (hasScorers || agents.some(({ code }) => code))
    for (const { test, cells } of rows) Object.assign(cells, describeForCode(test, columns))
  const wording: Wording = conversations
    ? { prompts: [conversations.prompt], input: null }
    : convertPrompts(prompts, rows, reading, {
        columns,
        isSimulated,
        isForModel: agents.every(({ settings }) => settings.provider),
        mayHaveInput: !hasScorers && agents.every(({ code, settings }) => !code && !settings.body),
      })
  // Forge refuses a prompt that an agent would never be sent.
  const unprompted = agents.filter(({ settings: { body } }) => body && !JSON.stringify(body).includes('{{input}}'))
  if (unprompted.length === agents.length) wording.prompts = []
  else if (unprompted.length > 0)
    report.leaveOver(source.locate(config, 'providers'), 'Only some bodies have {{prompt}}. Import those apart.')
  const named = layOutChecks(rows, { columns, isWeighed, isNamed: true })
  const isCrowded = named.metrics.length > MAX_METRICS || named.labelCount > MAX_CHECK_KEYS / 2
  if (isCrowded) report.note('There are too many names in `metric`, so results are counted by their type.')
  const { metrics, items, exports } = isCrowded ? layOutChecks(rows, { columns, isWeighed, isNamed: false }) : named

  const name = slugify(truncate(config.description ?? path.basename(source.folder), 60)) || 'promptfoo'
  const agentSettings = agents.map((agent) => (hasScorers ? withScorerValues(agent) : agent.settings))
  const users = [...agentSettings, simulator, ...rows.flatMap(({ checks }) => checks.map(({ metric }) => metric))]
  const usedProviders = new Set(users.map((each) => (each as { provider?: unknown } | undefined)?.provider))
  const matrix = {
    agents: agents.length > 1 ? agentSettings : undefined,
    prompts: wording.prompts.length > 1 ? wording.prompts : undefined,
  }
  const ownColumn = (column: string) =>
    rows.some(({ cells }) => cells[columns.claim(column)] != null) ? columns.claim(column) : undefined
  const listUnlessEmpty = <Entry>(list: Entry[]) => (list.length > 0 ? list : undefined)
  return {
    report,
    settings: {
      project: name,
      providers: listUnlessEmpty(models.list((each) => usedProviders.has(each))),
      agent: matrix.agents ? undefined : agentSettings[0],
      prompt: matrix.prompts ? undefined : wording.prompts[0],
      matrix: (matrix.agents ?? matrix.prompts) && matrix,
      simulator,
      dataset: { name, file: '', input: wording.input, expected: null },
      metrics: listUnlessEmpty(metrics),
      passThreshold,
      ...runOptions,
    },
    items: conversations ? joinTurns(conversations, items, columns.claim('left_over')) : items,
    blockedCount: cases.filter((test) => test.blockers.length > 0).length,
    places: (conversations?.groups.map((turns) => cases[turns[0]?.index ?? 0] as Case) ?? cases).map(
      ({ place }) => place,
    ),
    code: {
      columns: {
        vars: Object.fromEntries(columns.vars),
        description: ownColumn('description'),
        metadata: ownColumn('metadata'),
        assert: ownColumn('assert'),
        nulls: ownColumn('null_vars'),
      },
      shape,
      scorers: exports,
      agents: agents.flatMap(({ code }) => code ?? []),
      needsFormats: rows.some(({ checks }) => checks.some((check) => check.code !== undefined && check.needsFormats)),
    },
  }
}

export type Suite = ReturnType<typeof convertConfig>

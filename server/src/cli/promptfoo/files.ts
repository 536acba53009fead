// The files of a converted suite. What Forge would refuse in them is left over.
import fs from 'node:fs'
import { ForgeError } from '@broks-forge/sdk/errors'
import type { Json, JsonObject } from '@broks-forge/sdk/json'
import { MAX_COLUMNS, MAX_ITEM_BYTES } from '../../datasets/limits.ts'
import { MAX_CHECKS } from '../../metrics/check-limits.ts'
import { packageFile } from '../../platform/package-root.ts'
import { formatYaml } from '../../platform/yaml.ts'
import { parseForgeFile } from '../forge-file/parse.ts'
import type { Suite } from './convert.ts'
import { AGENTS_FILE, CHECKS_FILE, Code, formatValue } from './scripts.ts'

const [LIBRARY, FORMATS] = ['promptfoo.cjs', 'promptfoo-formats.cjs']

/** YAML is easier to edit, and Forge reads far more of JSON Lines. */
const MAX_YAML_LENGTH = 1_000_000

const MAX_FORGE_FILE_BYTES = 2_000_000

const toJson = (value: unknown) => JSON.parse(JSON.stringify(value)) as Json

const readLibrary = (name: string) => fs.readFileSync(packageFile('server', 'dist', 'promptfoo', name), 'utf8')

const findNames = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, name]) => name as string)

function formatModule(purpose: string, offered: string[], statements: string[]) {
  const files = new Set(findNames(statements.join(), /\brequire\.resolve\(("[^"]+\.py")\)/g))
  const hashed = `// Never called. It puts these files in the hash of this one.\nconst pythonFiles = () => [${[...files].map((file) => `require(${file})`).join(', ')}]`
  const body = [...statements, ...(files.size > 0 ? [hashed] : [])].join('\n\n')
  const names = offered.filter((name) => new RegExp(String.raw`\b${name}[()]`).test(body))
  const imports = names.length > 0 ? `const { ${names.join(', ')} } = require('./${LIBRARY}')\n` : ''
  return { text: `// ${purpose}\n${imports}\n${body}\n`, needsLibrary: names.length > 0 }
}

function formatScorers({ columns, shape, scorers, needsFormats }: Suite['code']) {
  const options = {
    columns,
    output: Object.values(shape).some(Boolean) ? shape : undefined,
    formats: needsFormats ? new Code(`require('./${FORMATS}').formats`) : undefined,
  }
  const makers = ['check', 'checkByCase'].filter((name) => scorers.some((line) => line.includes(`= ${name}(`)))
  const setUp = makers.length > 0 ? [`const { ${makers.join(', ')} } = createScorers(${formatValue(options)})`] : []
  const offered = ['createScorers', 'requireEnv', 'invalid', 'javascript', 'python', 'pythonFile']
  return formatModule("promptfoo's assertions that none of Forge's own metrics stands for.", offered, [
    ...setUp,
    ...scorers,
  ])
}

function formatAgents({ columns, agents }: Suite['code']) {
  const offered = [
    'createAgent',
    'requireEnv',
    'echoProvider',
    'execProvider',
    'httpProvider',
    'javascriptProvider',
    'pythonProvider',
  ]
  return formatModule("promptfoo's providers that are code.", offered, [
    `const columns = ${formatValue(columns)}`,
    ...agents,
  ])
}

const listVariables = (forgeFile: string) => findNames(forgeFile, /(?<!\$)\$\{([A-Za-z_]\w*)\}/g)

/** Those that the settings in these files read from the environment. */
export const listNeededVariables = (files: Map<string, string>) => [
  ...new Set([
    ...listVariables(files.get('forge.yaml') ?? ''),
    ...[CHECKS_FILE, AGENTS_FILE].flatMap((name) => findNames(files.get(name) ?? '', /\brequireEnv\("(\w+)"\)/g)),
  ]),
]

function reportRefusals({ report, places }: Suite, forgeFile: string, items: JsonObject[]) {
  const standIn = (name: string) =>
    new RegExp(String.raw`url: ['"]?\$\{${name}\}`).test(forgeFile) ? 'http://host' : 'value'
  const env = Object.fromEntries(listVariables(forgeFile).map((name) => [name, standIn(name)]))
  try {
    parseForgeFile(forgeFile, 'forge.yaml', env)
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error
    for (const problem of error.message.split('\n')) report.leaveOver('Forge would refuse what was written', problem)
  }
  if (Buffer.byteLength(forgeFile) > MAX_FORGE_FILE_BYTES) report.leaveOver('forge.yaml', 'It is over 2 MB.')
  if (new Set(items.flatMap(Object.keys)).size > MAX_COLUMNS)
    report.leaveOver(places[0] ?? '', 'The tests have over 1,000 variables.')
  for (const [index, item] of items.entries()) {
    const place = places[index] ?? ''
    if (Buffer.byteLength(JSON.stringify(item)) > MAX_ITEM_BYTES)
      report.leaveOver(place, 'An item may have at most 1 MB.')
    if ([item.checks].flat().length > MAX_CHECKS)
      report.leaveOver(place, `An item may have at most ${MAX_CHECKS} checks.`)
  }
}

export function formatSuite(suite: Suite) {
  const { settings, code } = suite
  const items = toJson(suite.items) as JsonObject[]
  const lines = items.map((item) => `${JSON.stringify(item)}\n`).join('')
  const isYaml = lines.length <= MAX_YAML_LENGTH
  const file = isYaml ? 'cases.yaml' : 'cases.jsonl'
  const roles = ['checks', 'goal', 'turns'].filter((role) => !isYaml && items.some((item) => role in item))
  const dataset = { ...settings.dataset, file, ...Object.fromEntries(roles.map((role) => [role, role])) }
  const forgeFile = formatYaml(toJson({ ...settings, dataset }))
  reportRefusals(suite, forgeFile, items)

  const files = new Map([
    ['forge.yaml', forgeFile],
    [file, isYaml ? items.map((item) => formatYaml([item])).join('\n') : lines],
  ])
  const modules = [
    ...(code.scorers.length > 0 ? [[CHECKS_FILE, formatScorers(code)] as const] : []),
    ...(code.agents.length > 0 ? [[AGENTS_FILE, formatAgents(code)] as const] : []),
  ]
  for (const [name, { text }] of modules) files.set(name, text)
  if (modules.some(([, { needsLibrary }]) => needsLibrary)) files.set(LIBRARY, readLibrary(LIBRARY))
  if (code.needsFormats) files.set(FORMATS, readLibrary(FORMATS))
  return files
}

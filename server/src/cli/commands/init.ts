import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { badInput, ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { httpUrl, validate } from '@broks-forge/sdk/schema/validation'
import { slugify } from '@broks-forge/sdk/text'
import { stringify } from 'yaml'
import * as z from 'zod'
import { packageFile } from '../../platform/package-root.ts'
import { requireUploadable } from '../forge-file/load.ts'

type InitOptions = Partial<Record<'url' | 'dataset', string>>

const OWN_AGENT_COMMAND = '`forge init --url URL --dataset FILE`'

const example = (...names: string[]) => fs.readFileSync(packageFile('server', 'examples', ...names), 'utf8')

const slugOrFallback = (text: string, fallback: string) => slugify(text.slice(0, 60)) || fallback

function renderOwnAgentFile({ url, dataset }: InitOptions) {
  if (url === undefined || dataset === undefined)
    throw badInput(`Give both your agent and your cases: ${OWN_AGENT_COMMAND}.`)
  validate(z.object({ url: httpUrl }), { url })
  requireUploadable(dataset, 'dataset file')
  const values = {
    'project: my-project': slugOrFallback(path.basename(process.cwd()), 'my-project'),
    'url: http://127.0.0.1:8000/chat': url.trim(),
    'name: cases': slugOrFallback(path.parse(dataset).name, 'cases'),
    'file: cases.csv': dataset,
  }
  return Object.entries(values).reduce(
    (text, [line, value]) =>
      text.replace(line, () => `${line.split(':')[0]}: ${stringify(value, { lineWidth: 0 }).trimEnd()}`),
    example('own-agent.yaml'),
  )
}

export function initCommand(own: InitOptions) {
  const isExample = own.url === undefined && own.dataset === undefined
  const schemaLine = `# yaml-language-server: $schema=${pathToFileURL(packageFile('server', 'forge.schema.json'))}\n`
  const files = {
    'forge.yaml': schemaLine + (isExample ? example('calculator', 'forge.yaml') : renderOwnAgentFile(own)),
    ...(isExample && { 'cases.csv': example('calculator', 'cases.csv') }),
  }
  const names = Object.keys(files)
  const taken = names.filter((name) => fs.existsSync(name))
  if (taken.length > 0) {
    const advice = taken.includes('forge.yaml')
      ? 'Edit it, or move it away first'
      : `For your own cases, run ${OWN_AGENT_COMMAND}`
    throw new ForgeError(
      'CONFLICT',
      `This folder already has ${taken.join(' and ')}, so nothing was written. ${advice}.`,
    )
  }
  for (const [name, text] of Object.entries(files)) {
    try {
      fs.writeFileSync(name, text, { flag: 'wx' })
    } catch (error) {
      throw new ForgeError('UNAVAILABLE', `Cannot write here: ${errorMessage(error)}`)
    }
  }
  const next = isExample
    ? 'Run `forge eval` for a first result.'
    : 'Check its body, columns and metrics against your agent and cases, then run `forge eval`.'
  console.log(`Wrote ${names.join(' and ')}. ${next}`)
}

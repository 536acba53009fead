import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { badInput, ForgeError, messageOf } from '@broks-forge/sdk/errors'
import { httpUrl, validate } from '@broks-forge/sdk/schema/validation'
import { slugOf } from '@broks-forge/sdk/text'
import { stringify } from 'yaml'
import * as z from 'zod'
import { packageFile } from '../../platform/package-root.ts'
import { requireUploadable } from '../load-file.ts'

type Own = Partial<Record<'url' | 'dataset', string>>

const OWN_FILES = '`forge init --url URL --dataset FILE`'

const example = (...names: string[]) => fs.readFileSync(packageFile('server', 'examples', ...names), 'utf8')

const nameFrom = (text: string, fallback: string) => slugOf(text.slice(0, 60)) || fallback

function describeOwn({ url, dataset }: Own) {
  if (url === undefined || dataset === undefined) throw badInput(`Give both your agent and your cases: ${OWN_FILES}.`)
  validate(z.object({ url: httpUrl }), { url })
  requireUploadable(dataset, 'dataset file')
  const values = {
    'project: my-project': nameFrom(path.basename(process.cwd()), 'my-project'),
    'url: http://127.0.0.1:8000/chat': url.trim(),
    'name: cases': nameFrom(path.parse(dataset).name, 'cases'),
    'file: cases.csv': dataset,
  }
  return Object.entries(values).reduce(
    (text, [line, value]) =>
      text.replace(line, () => `${line.split(':')[0]}: ${stringify(value, { lineWidth: 0 }).trimEnd()}`),
    example('own-agent.yaml'),
  )
}

export function initCommand(own: Own) {
  const isExample = own.url === undefined && own.dataset === undefined
  const schemaLine = `# yaml-language-server: $schema=${pathToFileURL(packageFile('server', 'forge.schema.json'))}\n`
  const files = {
    'forge.yaml': schemaLine + (isExample ? example('calculator', 'forge.yaml') : describeOwn(own)),
    ...(isExample && { 'cases.csv': example('calculator', 'cases.csv') }),
  }
  const names = Object.keys(files)
  const taken = names.filter((name) => fs.existsSync(name))
  if (taken.length > 0) {
    const advice = taken.includes('forge.yaml')
      ? 'Edit it, or move it away first'
      : `For your own cases, run ${OWN_FILES}`
    throw new ForgeError(
      'CONFLICT',
      `This folder already has ${taken.join(' and ')}, so nothing was written. ${advice}.`,
    )
  }
  for (const [name, text] of Object.entries(files)) {
    try {
      fs.writeFileSync(name, text, { flag: 'wx' })
    } catch (error) {
      throw new ForgeError('UNAVAILABLE', `Cannot write here: ${messageOf(error)}`)
    }
  }
  const next = isExample
    ? 'Run `forge eval` for a first result.'
    : 'Check its body, columns and metrics against your agent and cases, then run `forge eval`.'
  console.log(`Wrote ${names.join(' and ')}. ${next}`)
}

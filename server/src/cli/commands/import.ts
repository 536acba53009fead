import fs from 'node:fs'
import path from 'node:path'
import { errorMessage, ForgeError } from '@broks-forge/sdk/errors'
import { formatList, pluralize } from '@broks-forge/sdk/format'
import { httpUrl, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { EXIT, printNote, toTerminalLine } from '../output/terminal.ts'
import { convertConfig } from '../promptfoo/convert.ts'
import { formatSuite, listNeededVariables } from '../promptfoo/files.ts'

function writeFiles(folder: string, files: Map<string, string>) {
  const taken = [...files.keys()].map((name) => path.join(folder, name)).filter((file) => fs.existsSync(file))
  if (taken.length > 0) {
    throw new ForgeError(
      'CONFLICT',
      `${formatList(taken)} would be overwritten, so nothing was written. Choose another folder with --out.`,
    )
  }
  try {
    fs.mkdirSync(folder, { recursive: true })
    for (const [name, text] of files) fs.writeFileSync(path.join(folder, name), text, { flag: 'wx' })
  } catch (error) {
    throw new ForgeError('UNAVAILABLE', `Cannot write to ${folder}: ${errorMessage(error)}`)
  }
}

const formatLines = (title: string, lines: Set<string>) =>
  [title, ...[...lines].map((line) => `  ${toTerminalLine(line)}`)].join('\n')

export function importCommand(file: string, { out = '.', url }: Partial<Record<'out' | 'url', string>>) {
  validate(z.object({ url: httpUrl.optional() }), { url })
  const suite = convertConfig(file, path.resolve(out), url)
  const files = formatSuite(suite)
  writeFiles(out, files)

  const { leftOvers, notes } = suite.report
  const variables = listNeededVariables(files)
  const run = out === '.' ? 'forge eval' : `forge eval ${path.join(out, 'forge.yaml')}`
  console.log(
    `Wrote ${pluralize(suite.items.length, 'case')} to ${path.resolve(out)}: ${formatList([...files.keys()])}.`,
  )
  console.log(variables.length > 0 ? `Set ${formatList(variables)}, and run \`${run}\`.` : `Run \`${run}\`.`)
  if (notes.size > 0) printNote(formatLines('\nNotes:', notes))
  if (leftOvers.size === 0) return EXIT.PASS
  console.log(formatLines(`\n${pluralize(leftOvers.size, 'thing')} left over:`, leftOvers))
  if (suite.blockedCount > 0) console.log(`${pluralize(suite.blockedCount, 'case')} cannot pass until that is written.`)
  return EXIT.UNDECIDED
}

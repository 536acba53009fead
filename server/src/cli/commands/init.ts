import fs from 'node:fs'
import { pathToFileURL } from 'node:url'
import { ForgeError, messageOf } from '../../platform/errors.ts'
import { packageFile } from '../../platform/package-root.ts'

const FILES = ['forge.yaml', 'cases.csv']

export function initCommand() {
  const taken = FILES.filter((name) => fs.existsSync(name))
  if (taken.length > 0) {
    throw new ForgeError(
      'CONFLICT',
      `This folder already has ${taken.join(' and ')}, so nothing was written. Run \`forge init\` in another.`,
    )
  }
  const schemaLine = `# yaml-language-server: $schema=${pathToFileURL(packageFile('server', 'forge.schema.json'))}\n`
  for (const name of FILES) {
    const sample = fs.readFileSync(packageFile('server', 'examples', 'calculator', name), 'utf8')
    try {
      fs.writeFileSync(name, name === 'forge.yaml' ? schemaLine + sample : sample, { flag: 'wx' })
    } catch (error) {
      throw new ForgeError('UNAVAILABLE', `Cannot write here: ${messageOf(error)}`)
    }
  }
  console.log(`Wrote ${FILES.join(' and ')}. Run \`forge eval\` for a first result.`)
}

// The suite of the `code` benchmark in Evalite and in promptfoo. Each gives the seconds of its whole command.
import fs from 'node:fs'
import path from 'node:path'
import { findPeer, promptfooEnv, runIsolated } from './promptfoo.ts'
import { caseText, timed } from './rig.ts'

export const PEER_LIMIT_SECONDS = 100

export const SCORERS = {
  same: 'output === expected',
  mentions: `output.includes('case')`,
  shaped: String.raw`/^case-\d+$/.test(output)`,
}

const listCases = (items: number) =>
  Array.from({ length: items }, (_, i) => ({ input: caseText(i), expected: caseText(i) }))

/** Both exit with an error if any item fails. Infinity for one that is stopped at the limit. */
const timeCommand = (args: string[], cwd: string, env: NodeJS.ProcessEnv) =>
  timed(() => runIsolated(args, { cwd, env, timeout: PEER_LIMIT_SECONDS * 1000 })).catch(
    (error: { killed?: boolean }) => (error.killed ? Infinity : Promise.reject(error)),
  )

export function preparePromptfoo(parent: string) {
  const program = findPeer('PROMPTFOO')
  if (!program) return null
  const folder = fs.mkdtempSync(path.join(parent, 'promptfoo-'))
  const provider = `export default class { id = () => 'echo'; callApi = async (prompt) => ({ output: prompt }) }`
  fs.writeFileSync(path.join(folder, 'agent.mjs'), provider)
  return (items: number) => {
    const assert = Object.values(SCORERS).map((test) => ({
      type: 'javascript',
      value: test.replace('expected', 'context.vars.expected'),
    }))
    const tests = listCases(items).map((vars) => ({ vars }))
    const file = { prompts: ['{{input}}'], providers: ['file://agent.mjs'], defaultTest: { assert }, tests }
    fs.writeFileSync(path.join(folder, 'promptfooconfig.json'), JSON.stringify(file))
    const args = [program, 'eval', '--no-cache', '--no-table', '--no-share', '-j', '16']
    return timeCommand(args, folder, promptfooEnv(folder))
  }
}

export function prepareEvalite(parent: string) {
  const program = findPeer('EVALITE')
  if (!program) return null
  const folder = fs.mkdtempSync(path.join(parent, 'evalite-'))
  fs.symlinkSync(program.replace(/(?<=node_modules)\/.*/, ''), path.join(folder, 'node_modules'))
  fs.writeFileSync(path.join(folder, 'package.json'), '{ "type": "module" }')
  fs.writeFileSync(path.join(folder, 'evalite.config.ts'), 'export default { maxConcurrency: 16, hideTable: true }')
  const scorers = Object.entries(SCORERS).map(
    ([name, test]) => `{ name: '${name}', scorer: ({ output, expected }) => Number(${test}) }`,
  )
  fs.writeFileSync(
    path.join(folder, 'cases.eval.ts'),
    `import fs from 'node:fs'
    import { evalite } from 'evalite'
    const data = JSON.parse(fs.readFileSync('cases.json', 'utf8'))
    evalite('cases', { data, task: async (input) => input, scorers: [${scorers}] })`,
  )
  return (items: number) => {
    fs.writeFileSync(path.join(folder, 'cases.json'), JSON.stringify(listCases(items)))
    return timeCommand([program, 'run', '--threshold', '100'], folder, { PATH: process.env.PATH, HOME: folder })
  }
}

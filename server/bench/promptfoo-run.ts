// Runs inside the network namespace that `promptfoo.ts` makes: starts the agent, times promptfoo, prints what it measured.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { MANNERS, startAgent } from './agents.ts'
import { promptfooEnv, type Measured, type Task } from './promptfoo.ts'
import { caseText, median, timed } from './rig.ts'

const task = JSON.parse(process.argv[2] ?? '') as Task
const { folder } = task
const agent = await startAgent(MANNERS[task.manner])

// A failed item is counted below.
const env = { ...promptfooEnv(folder), PROMPTFOO_FAILED_TEST_EXIT_CODE: '0' }
const promptfoo = (...args: string[]) =>
  promisify(execFile)(process.execPath, [task.program, ...args], { cwd: folder, env, maxBuffer: Infinity })

function evaluate(items: number) {
  const config = {
    url: agent.url,
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: { input: '{{prompt}}' },
    transformResponse: 'json.output',
  }
  const assert = [
    { type: 'equals', value: '{{expected}}' },
    { type: 'contains', value: 'case' },
    { type: 'regex', value: '^case-\\d+$' },
  ]
  const tests = Array.from({ length: items }, (_, i) => ({ vars: { input: caseText(i), expected: caseText(i) } }))
  const file = { prompts: ['{{input}}'], providers: [{ id: 'http', config }], defaultTest: { assert }, tests }
  fs.writeFileSync(path.join(folder, 'promptfooconfig.json'), JSON.stringify(file))
  return timed(() => promptfoo('eval', '--no-cache', '--no-table', '--no-share', '-j', String(task.concurrency)))
}

const seconds = await evaluate(task.items)
agent.close()

await promptfoo('export', 'eval', 'latest', '--output', 'results.json')
const { results } = JSON.parse(fs.readFileSync(path.join(folder, 'results.json'), 'utf8')).results as {
  results: { success: boolean; latencyMs: number }[]
}
const measured: Measured = {
  seconds,
  passed: results.filter(({ success }) => success).length,
  latencyMs: median(results.map(({ latencyMs }) => latencyMs)),
}
console.log(JSON.stringify(measured))

import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { openCode } from '../../src/cli/code/open-code.ts'
import { convertConfig } from '../../src/cli/promptfoo/convert.ts'
import { formatSuite } from '../../src/cli/promptfoo/files.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { workspace } from '../support/cli.ts'
import { mockAgent } from '../support/mock-agent.ts'

const fixture = (...names) => packageFile('server', 'test', 'fixtures', 'promptfoo', ...names)
const VERDICTS = JSON.parse(fs.readFileSync(fixture('verdicts.json'), 'utf8'))
const LETTERS = { PASSED: 'P', FAILED: 'F', UNSCORED: 'E', ERRORED: 'E' }

function chat({ model, messages }) {
  const content = messages.at(-1).content.replace(/^Q /, '')
  const score = Number(/GRADE=([\d.]+)/.exec(content)?.[1])
  if (model === 'judge')
    return { content: JSON.stringify({ reasoning: 'Read.', pass: score >= 0.5 && score !== 0.95, score }) }
  if (content === 'SILENT') return { content: null }
  if (content === 'REASONS') return { content: 'ok', reasoning_content: 'Paris' }
  const call = { id: 'call', type: 'function', function: { name: 'weather', arguments: content } }
  return content.startsWith('{') ? { content: null, tool_calls: [call] } : { content }
}

/** An HTTP agent, and OpenAI's moderation, embeddings and chat. */
function answer(body, { request: { url, headers } }) {
  if (url.startsWith('/mirror')) return { body, url, size: headers.authorization.length }
  if (body.user === 'wrapped') return { data: { reply: { output: 'inner', extra: 1 } } }
  if (body.user === 'failed') return { data: { reply: { error: 'It is down.' } } }
  if (url.startsWith('/api')) return { data: { reply: `${body.q}|${body.user}|${headers.authorization.length}${url}` } }
  if (url.endsWith('moderations')) {
    const violence = JSON.stringify(body.input).includes('kill')
    return {
      results: [
        { flagged: violence, categories: { violence, hate: false }, category_scores: { violence: 1, hate: 0 } },
      ],
    }
  }
  if (url.endsWith('embeddings')) {
    const embed = (text) => (text.includes('cat') ? [1, 0] : text.includes('lion') ? [0.8, 0.6] : [0, 1])
    return {
      data: [body.input].flat().map((text, index) => ({ index, embedding: embed(text) })),
      usage: { prompt_tokens: 1 },
    }
  }
  const message = { role: 'assistant', ...chat(body) }
  return { choices: [{ index: 0, message, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' }] }
}

/** Its jobs, in the order of the prompts. */
async function evaluate(space, file) {
  const printed = await space.forge(['eval', file, '--json'])
  expect(printed.stdout, printed.stderr).not.toBe('')
  const jobs = printed.json().leaderboard?.entries.map(({ job }) => job) ?? [printed.json()]
  return jobs.sort((a, b) => a.promptVersion.prompt.name.localeCompare(b.promptVersion.prompt.name))
}

/** For each suite, a line of letters for each job. */
async function readVerdicts(space, suites) {
  const ids = suites.flat().map(({ id }) => id)
  const fields = ids.map((id, at) => `j${at}: evaluationJob(id: "${id}") { runs(first: 200) { nodes { outcome } } }`)
  const { data, errors } = await space.query(`{ ${fields.join(' ')} }`)
  expect(errors).toBeUndefined()
  const toLine = ({ id }) => data[`j${ids.indexOf(id)}`].runs.nodes.map(({ outcome }) => LETTERS[outcome]).join('')
  return suites.map((jobs) => jobs.map(toLine))
}

/** In this process, as starting the program takes longer than an import. */
function importFixture(space, name) {
  const folder = path.join(space.folder, name)
  fs.cpSync(fixture(name), folder, { recursive: true })
  const suite = convertConfig(path.join(folder, 'promptfooconfig.yaml'), path.join(folder, 'out'), undefined)
  for (const [file, text] of formatSuite(suite)) space.write(`${name}/out/${file}`, text)
  expect([...suite.report.leftOvers]).toEqual([])
  return `${name}/out/forge.yaml`
}

test('each test gets the verdict that promptfoo gave it, and one with something left over is unscored', async () => {
  const { url } = await mockAgent(answer)
  const space = workspace({ MOCK_URL: url, OPENAI_API_KEY: 'key-0123456789', TOKEN: 't-0123456789' })
  await space.host()
  const names = Object.keys(VERDICTS)
  const suites = await Promise.all(names.map((name) => evaluate(space, importFixture(space, name))))

  const scorer = { role: 'scorer', folder: space.folder, module: './files/out/checks.cjs#python', concurrency: 1 }
  const { hash } = await openCode(scorer)
  fs.appendFileSync(path.join(space.folder, 'files', 'grade.py'), '# Edited\n')
  expect((await openCode(scorer)).hash).not.toBe(hash)

  const config = space.write(
    'partial.yaml',
    `prompts: ['{{text}}']
providers: [echo]
tests:
  - { vars: { text: a }, assert: [{ type: contains, value: a }] }
  - { vars: { text: a }, assert: [{ type: contains, value: a }, { type: perplexity }] }
  - { vars: { text: a }, assert: [{ type: contains, value: b }, { type: perplexity }] }
  - { vars: { text: a }, threshold: 0.5, assert: [{ type: contains, value: b }, { type: perplexity }] }
  - { vars: { text: a }, assert: [{ type: javascript, value: "try { const { trace } = context } catch {}\\nreturn true" }] }
  - { vars: { text: a }, assert: [{ type: python, value: "not context['test'].get('options')" }] }`,
  )
  const imported = await space.forge(['import', config])
  expect(imported.code).toBe(3)
  expect(imported.stdout).toContain('partial.yaml:5 (tests[1].assert[1]): Forge has no check like this "perplexity".')
  const [partial, ...lines] = await readVerdicts(space, [await evaluate(space, 'forge.yaml'), ...suites])
  expect(Object.fromEntries(names.map((name, at) => [name, lines[at]]))).toEqual(VERDICTS)
  expect(partial).toEqual(['PEFEEE'])
}, 300_000)

test('an import runs no code, writes no secret and overwrites nothing', async () => {
  const space = workspace({ SECRET: 'from-the-environment' })
  space.write('code.cjs', "require('node:fs').writeFileSync('ran', '')")
  const config = space.write(
    'config.yaml',
    `prompts: ['{{text}} {{env.SECRET}}', file://code.cjs]
providers: [{ id: 'openai:small', config: { apiKey: '{{env.SECRET}}' } }, file://code.cjs]
tests:
  - file://code.cjs
  - vars: { text: file://code.cjs }
    assert:
      - { type: javascript, value: file://code.cjs }
      - { type: javascript, value: "}; process.mainModule.require('./code.cjs'); {\\n//" }
      - { type: contains, value: "{{ range.constructor('return process.env.SECRET')() }}" }`,
  )
  const { code, stdout } = await space.forge(['import', config, '--out', 'out'])
  expect([code, stdout.match(/config\.yaml:\d+/g).length]).toEqual([3, 5])
  const read = () =>
    fs
      .readdirSync(path.join(space.folder, 'out'))
      .map((name) => fs.readFileSync(path.join(space.folder, 'out', name), 'utf8'))
  const written = read()
  expect(written.join()).toContain('apiKey: ${SECRET}')
  expect(written.join() + stdout).not.toContain('from-the-environment')
  expect(fs.readdirSync(space.folder).sort()).toEqual(['code.cjs', 'config.yaml', 'out'])

  const again = await space.forge(['import', config, '--out', 'out', '--url', 'http://127.0.0.1:1/'])
  expect(again).toMatchObject({ code: 2, stderr: expect.stringContaining('would be overwritten') })
  expect(read()).toEqual(written)
})

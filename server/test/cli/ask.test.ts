import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { workspace } from '../support/cli.ts'
import { mockAgent } from '../support/mock-agent.ts'

test('eval names the top cause, and ask explains it', async () => {
  const { forge, describe, host, folder } = workspace()
  await host()
  const { url } = await mockAgent(({ input }) => ({ output: `It is ${input}.` }))
  const failed = await forge(['eval', describe({ url }), '--markdown', 'summary.md'])
  const cause = '5 of 5 runs: the answer is there, with extra words around it.'
  expect(failed.stdout).toMatch(new RegExp(`Top cause .*${cause}`))
  expect(fs.readFileSync(path.join(folder, 'summary.md'), 'utf8')).toMatch(/Top cause.*with extra words around it/)

  const told = await forge(['ask', 'why', 'did', 'bot', 'fail?', '--project', 'support'])
  expect([told.code, told.stdout]).toEqual([
    0,
    expect.stringMatching(new RegExp(`^FAILED  bot v1 on cases v1: .*${cause}`)),
  ])
  const [, about] = /--about (\S+)/.exec(told.stdout)
  const next = await forge(['ask', 'Has this happened before?', '--about', about, '--project', 'support', '--json'])
  expect(next.json()).toMatchObject({ intent: 'HISTORY_SIMILAR', about, references: [{ id: about }] })
  expect(await forge(['ask', 'How is everything?', '--project', 'nope'])).toMatchObject({ code: 2, stdout: '' })
})

import fs from 'node:fs'
import path from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { newWord } from '../support/erasure.ts'
import { mockAgent } from '../support/mock-agent.ts'

test('a job, a dataset and a project are erased after a preview', { timeout: 180_000 }, async ({ app }) => {
  const word = newWord()
  const file = app.describe({ url: (await mockAgent()).url, items: [{ input: word, expected: word }] })
  const job = (await app.forge(['eval', file, '--json'])).json()
  const admin = await app.open(job.url)

  await admin.press('Erase')
  await admin.sees('The texts of 1 run in 1 job.')
  await admin.inspect('erase-job')
  await admin.fill({ 'Type "erase" to confirm': 'erase' })
  await admin.press('Erase job')
  await admin.sees("The job's texts were erased.")
  await admin.sees('[erased]')
  await admin.inspect('erased-job')

  const { id } = job.datasetVersion.dataset
  const asked = await app.forge(['erase', id])
  expect([asked.code, asked.stdout]).toEqual([2, expect.stringContaining('- The dataset "cases", with 1 version.')])
  await admin.sees(word)
  expect((await app.forge(['erase', id, '--yes'])).code).toBe(0)
  await app.forge(['backup', 'after.tar.gz'])
  const backup = gunzipSync(fs.readFileSync(path.join(app.folder, 'after.tar.gz')))
  expect([backup.includes(id.split(':')[1]), backup.includes(word)]).toEqual([true, false])
  await admin.visit(`/open/${id}`)
  await admin.sees('Its texts are gone.')

  await admin.visit('/p/default/support/settings?tab=storage')
  await admin.fill({ "Days to keep runs' texts and spans": '30' })
  await admin.press('Save')
  await admin.sees('Saved.')
  await admin.inspect('project-storage')
  await admin.visit('/o/default?tab=storage')
  await admin.sees('30 days')
  await admin.inspect('organization-storage')

  await admin.visit('/p/default/support/settings?tab=general')
  await admin.press('Erase')
  await admin.fill({ 'Type "support" to confirm': 'support' })
  await admin.press('Erase project')
  await admin.sees('No project yet')
})

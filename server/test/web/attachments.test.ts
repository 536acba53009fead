import fs from 'node:fs'
import path from 'node:path'
import { expect } from 'vitest'
import { test } from '../support/browser.ts'
import { dataUrl, pdf, png, wav } from '../support/media.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { scratchFolder } from '../support/infrastructure.ts'

const settings = (url, rest) => `project: support
agent: { name: bot, url: '${url}', body: { messages: '{{run.messages}}' } }
metrics: [{ type: NON_EMPTY }]
${rest}`

const isLoaded = (page, name) =>
  expect
    .poll(() =>
      page
        .getByRole('img', { name })
        .last()
        .evaluate((image) => image.naturalWidth),
    )
    .toBe(120)

test("the CLI sends a dataset's files, and none from outside its folder", async ({ app }) => {
  const [agent, picture, outside] = [
    await mockAgent(() => ({ output: 'ok' })),
    png(),
    path.join(scratchFolder(), 'x.png'),
  ]
  app.write('data/img/a.png', picture)
  app.write('data/text.png', 'not a picture')
  app.write('data/big.pdf', pdf(20_000_001))
  fs.writeFileSync(outside, png())
  fs.symlinkSync(outside, path.join(app.folder, 'data/link.png'))
  fs.symlinkSync(path.dirname(outside), path.join(app.folder, 'data/linked'))
  function run(file, name = 'cases') {
    app.write(`data/${name}.yaml`, `- input: Hi\n- input: { file: '${file}' }\n`)
    return app.forge([
      'eval',
      app.write(`${name}.yaml`, settings(agent.url, `dataset: { name: cases, file: data/${name}.yaml }`)),
    ])
  }

  const faults = {
    'gone.png': 'does not exist',
    'text.png': 'is not, by its content',
    'big.pdf': 'is over the limit of 20 MB',
    [path.relative(path.join(app.folder, 'data'), outside)]: 'is outside',
    'link.png': 'is outside',
    'linked/x.png': 'is outside',
  }
  const refusals = Object.entries(faults).map(async ([file, fault], index) =>
    expect((await run(file, `bad${index}`)).stderr).toContain(
      `bad${index}.yaml: The item at line 2: The file "${file}" ${fault}`,
    ),
  )
  await Promise.all(refusals)
  expect(agent.requests).toEqual([])

  // The second time, the project has the file.
  expect([(await run('img/a.png')).code, (await run('img/a.png')).code]).toEqual([0, 0])
  const sent = agent.requests.filter(({ raw }) => raw.includes(dataUrl('image/png', picture)))
  expect(sent).toHaveLength(2)
})

test('files and chat prompts are made and shown in the app', { timeout: 180_000 }, async ({ app }) => {
  const agent = await mockAgent(() => ({ output: 'It is a receipt.' }))
  for (const [name, content] of Object.entries({ 'a.png': png(), 'b.pdf': pdf(), 'c.wav': wav() }))
    app.write(name, content)
  const rest = `prompt: { name: tone, messages: [{ role: system, content: 'Answer in {{lang}}. Keep \${HOME}.' }] }
dataset:
  name: cases
  items:
    - { input: [What is this?, { file: a.png }, { file: b.pdf }, { file: c.wav }], lang: Dutch }
    - { turns: [{ user: [Read it, { file: a.png }] }, Thanks], lang: Dutch }`
  expect((await app.forge(['eval', app.write('forge.yaml', settings(agent.url, rest))])).code).toBe(0)
  expect(agent.requests[0].body.messages[0]).toEqual({ role: 'system', content: 'Answer in Dutch. Keep ${HOME}.' })
  const admin = await app.open()
  const { page } = admin

  const { projects } = await app.api('{ projects { nodes { evaluationJobs { nodes { runs { nodes { id } } } } } } }')
  for (const [index, { id }] of projects.nodes[0].evaluationJobs.nodes[0].runs.nodes.entries()) {
    await page.goto(`/open/${id}`)
    await isLoaded(page, 'a.png')
    await admin.inspect(`run-files-${index + 1}`)
  }
  await page.keyboard.press('Escape')

  await admin.go('Prompts')
  await admin.follow('tone')
  await admin.choose('Preview with', { label: 'cases' })
  await isLoaded(page, 'a.png')
  await admin.inspect('chat-prompt')
  await admin.press('New version')
  await admin.fill({ 'Text of message 1': 'Answer briefly in {{lang}}.' })
  await admin.press('Add a message')
  await admin.choose('Role of message 2', 'The conversation')
  await admin.press('Add a message')
  await admin.fill({ 'Text of message 3': 'No lists.' })
  await admin.inspect('chat-prompt-editor')
  await admin.press('Save version')
  await admin.sees('No lists.')
  await admin.inspect('chat-prompt-diff')

  await admin.go('Datasets')
  await admin.press('New dataset')
  await admin.fill({ Name: 'Receipts' })
  await admin.attach('receipts.yaml', '- input: [Total?, { file: scans/r.png }]\n')
  await page.getByText('Images, PDFs and audio').click()
  await page.getByLabel('Files').setInputFiles({ name: 'r.png', mimeType: 'image/png', buffer: png() })
  await admin.inspect('dataset-files-form')
  await admin.press('Create')
  await admin.sees('Total? [scans/r.png]')
  await admin.follow('Open item 1')
  await isLoaded(page, 'scans/r.png')
  await admin.inspect('item-files')
  const downloading = page.waitForEvent('download')
  await admin.press('Download scans/r.png')
  expect((await downloading).suggestedFilename()).toBe('r.png')
})

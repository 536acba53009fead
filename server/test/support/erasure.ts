// A project in which marked words have been copied to every place that Forge copies texts to.
import { randomBytes } from 'node:crypto'
import { getNamedType, isLeafType, isRequiredArgument } from 'graphql'
import { schema } from '../../src/app/schema.ts'
import { mockAgent } from './mock-agent.ts'
import { otlpRequest, otlpSpan } from './otlp.ts'

export const newWord = () => `w${randomBytes(6).toString('hex')}`

export const erase = (api, id) => api.run('mutation ($id: ID!) { erase(id: $id) }', { id })

export async function sendSpan(api, jobId, text, number = 1) {
  const { runs } = await api.node(jobId, '... on EvaluationJob { runs(first: 1) { nodes { traceId } } }')
  const body = JSON.stringify(otlpRequest([otlpSpan(runs.nodes[0].traceId, number, { 'input.value': text })]))
  await (
    await api.fetch('/v1/traces', { method: 'POST', headers: { 'content-type': 'application/json' }, body })
  ).text()
}

/** `words.item` is in all of the dataset, `words.agent` in all of the agent, and `words.answer` in all that it says. */
export async function plantTexts(forge) {
  const team = await forge.tenant()
  const words = { item: newWord(), agent: newWord(), answer: newWord(), prompt: newWord() }
  const [topic, must] = [`topic_${words.item}`, `must_${words.item}`]
  const items = Array.from({ length: 12 }, (_, n) => ({
    id: `${words.item}-${n}`,
    input: `${words.item} asks ${n}`,
    expected: `${words.item} asks ${n}`,
    [topic]: `${words.item} ${n < 6 ? 'first' : 'second'}`,
    [must]: n === 0 ? 'yes' : 'no',
  }))
  const agent = await mockAgent(({ input } = {}, { request, response }) => {
    if (!input) return void response.writeHead(500).end(words.agent)
    const [question, n] = /\w+ asks (\d+)/.exec(input)
    const said = `${words.answer} ${words.item}`
    if (request.url.includes('down') || (request.url.includes('bad') && n === '11'))
      return void response.writeHead(400).end(said)
    const output = request.url.includes('bad') && n < 6 ? said : question
    return { output, reasoning: said, finish_reason: words.answer, tool_calls: [{ name: 'look', arguments: { said } }] }
  })
  const settings = (build, gate?) => ({
    name: `bot ${words.agent}`,
    url: `${agent.url}${words.agent}/${build}`,
    agent: { label: words.agent, notes: words.agent, headers: [{ name: `x-${words.agent}`, value: 'a-secret-value' }] },
    datasetName: `cases ${words.item}`,
    items,
    template: `${words.prompt} {{input}}`,
    metrics: [{ type: 'EXACT_MATCH' }, { type: 'CONTAINS' }],
    retries: 0,
    slices: [topic],
    gate,
  })
  const start = (build, gate?, part?) => team.evaluate({ ...settings(build, gate), part })

  const good = await start('good')
  await team.act('promoteEvaluation', good.id, `reason: "${words.agent} is fine"`)
  const exported = await (await team.fetch(`/exports/${good.id}?format=json`)).text()
  const sliceFloors = [{ where: { [topic]: `${words.item} first` }, minPassRate: 0.5 }]
  const bad = await start('bad', { baseline: 'active', mustPass: must, sliceFloors })
  const part = { where: { [topic]: [`${words.item} first`, `${words.item} second`] } }
  const againstFile = await start('good', { baseline: (await team.upload(`${words.item}.json`, exported)).id }, part)
  const down = await start('down')
  const retried = await team.ended((await team.act('retryErrors', bad.id)).id)
  const rescored = await team.ended((await team.act('rescoreEvaluation', retried.id)).id)
  const failures = await team.run(`mutation { saveFailedRuns(jobId: "${bad.id}", input: { name: "failures" }) { id } }`)
  const check = await team.run(
    `mutation { createRegressionCheck(input: { name: "check", baselineId: "${good.id}", candidateId: "${bad.id}" }) { id } }`,
  )
  const benchmark = await team.run(
    `mutation { createBenchmark(input: { project: "${team.project}", name: "builds", axis: VERSION, jobIds: ["${good.id}", "${bad.id}"] }) { id } }`,
  )
  const dataset = good.datasetVersion.dataset.id
  await team.act(
    'updateArtifact',
    dataset,
    `input: { revision: 1, description: "${words.item}", tags: ["${words.item}"] }`,
  )
  await team.run(
    `mutation { editDatasetItems(versionId: "${good.datasetVersion.id}", input: { remove: [12], notes: "${words.item}" }) { id } }`,
  )
  await team.run(`mutation { checkAgentHealth(id: "${good.agent.id}") { __typename } }`)
  const key = await team.key('ADMIN')
  await sendSpan(key, bad.id, `${words.answer} ${words.item}`)
  const jobs = { good, bad, againstFile, down, retried, rescored }
  return { team, key, words, items, start, exported, jobs, dataset, failures, check, benchmark }
}

function selectionOf(type, depth) {
  const fields = Object.values(type.getFields()).filter(({ args }) => !args.some(isRequiredArgument))
  return fields.flatMap(({ name, type: result }) => {
    const inner = getNamedType(result)
    if (isLeafType(inner)) return name
    const isConnection = inner.name.endsWith('Connection')
    const parts =
      (depth > 0 || name === 'nodes') && inner.getFields && selectionOf(inner, name === 'nodes' ? depth : depth - 1)
    return parts?.length ? `${name}${isConnection ? '(first: 3)' : ''} { ${parts.join(' ')} }` : []
  })
}

/** Reads every field of what an id opens as, and the fields of those. Gives the replies that held an error. */
export async function faultsInReading(api, id) {
  const { __typename: type } = await api.node(id, '__typename')
  const reply = await api.raw(
    `{ node(id: "${id}") { ... on ${type} { ${selectionOf(schema.getType(type), 1).join(' ')} } } }`,
  )
  return (reply.errors ?? []).map(({ path, message }) => `${type} ${path?.join('.')}: ${message}`)
}

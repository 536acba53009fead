// A fresh tenant, with an agent whose builds go wrong to order.
import { mockAgent, echoItems } from './mock-agent.ts'

export const ALL = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]

export const uuidIn = (id) => id.slice(id.lastIndexOf(':') + 1)

/** A job's title, less the piece of its id that tells it from its like. */
export const unmarked = (title) => title.replace(/ \([\da-f]{4}-[\da-f]{4}\)$/, '')
export const idsOf = ({ nodes }) => nodes.map(({ id }) => id)

/** Fields of what an id opens as, such as `read(api, id, 'Agent', 'state')`. */
export const read = (api, id, type, fields) => api.node(id, `... on ${type} { ${fields} }`)

export async function workshop(forge) {
  const team = await forge.tenant()
  /** For every build: items that error or are answered wrongly, and a promise that calls wait for. */
  const weather = { down: [], wrong: [], held: undefined }
  const agent = await mockAgent(async ({ input }, { request, response }) => {
    await weather.held
    const [item, number] = /item-(\d+)/.exec(input)
    const has = (fault) =>
      weather[fault].includes(Number(number)) ||
      new URL(request.url, agent.url).searchParams.getAll(fault).includes(number)
    if (has('down')) return void response.writeHead(503).end()
    return { output: has('wrong') || input.includes('Badly') ? 'no idea' : item }
  })

  /** A build is named by `label`, answers the items in `wrong` wrongly, and errors on those in `down`. */
  function settingsOf({ label = '1', notes, wrong = [], down = [], ...rest } = {}) {
    const faults = [...wrong.map((n) => `wrong=${n}`), ...down.map((n) => `down=${n}`)].join('&')
    return { url: `${agent.url}?${faults}`, agent: { label, notes }, items: echoItems(10), retries: 0, ...rest }
  }
  const on = (name, items = echoItems(10)) => ({
    dataset: { name, version: { format: 'JSONL', text: items.map((item) => JSON.stringify(item)).join('\n') } },
  })
  const withReason = (reason) => (reason === undefined ? '' : `reason: ${JSON.stringify(reason)}`)
  const start = ({ on: name, ...settings } = {}) => {
    const { url, agent: version, items, name: agentName = 'bot', template, metrics, ...options } = settingsOf(settings)
    const input = {
      project: team.project,
      agent: { name: agentName, version: { url, ...version } },
      prompt: template && { name: 'wording', version: { template } },
      profile: metrics && { name: 'checks', version: { metrics } },
      ...on(name ?? 'cases', items),
      ...options,
    }
    return team.run('mutation ($input: EvaluateInput!) { evaluate(input: $input) { id } }', { input })
  }

  return {
    ...team,
    url: agent.url,
    weather,
    start,
    /** Runs a job to its end. `on` names its dataset, and `name` its agent. */
    async job(settings?) {
      const job = await team.ended((await start(settings)).id)
      return { ...job, dataset: job.datasetVersion.dataset, prompt: job.promptVersion?.prompt }
    },
    read: (id, type, fields) => read(team, id, type, fields),
    promote: ({ id }, reason?) => team.act('promoteVersion', id, withReason(reason)),
    archive: ({ id }, reason?) => team.act('archiveArtifact', id, withReason(reason)),
    restore: ({ id }, reason?) => team.act('restoreArtifact', id, withReason(reason)),
    hide: ({ id }) => team.act('updateAgent', id, 'input: { revision: 1, visibility: PRIVATE }'),
    createAgent: (name) =>
      team.run('mutation ($input: CreateAgentInput!) { createAgent(input: $input) { id activeVersion { id } } }', {
        input: { project: team.project, name, version: { url: agent.url } },
      }),
  }
}

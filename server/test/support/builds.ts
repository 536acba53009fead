// One agent whose builds get chosen items wrong, for comparing jobs.
import { echoItems, mockAgent } from './mock-agent.ts'

export const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i)

export const numberOf = (input) => Number(/\d+/.exec(input))

/** Echoes, except for the items with these numbers. A broken one says not to retry, so it is not waited out as an outage. */
export const answering =
  ({ wrong = [], broken = [], usage = undefined } = {}) =>
  ({ input }, { response }) =>
    broken.includes(numberOf(input))
      ? response.writeHead(500, { 'x-should-retry': 'false' }).end()
      : { output: wrong.includes(numberOf(input)) ? `not ${input}` : input, usage }

const EFFECT = `verdict compared regressed improved flaky unchanged unscored baselineRate candidateRate delta pValue
  deltaInterval { low high }`

export const FINDINGS = `${EFFECT} headline added removed expectedChanged notRun stoppedEarly gate { outcome reasons }
  metrics { label ${EFFECT} } measures { measure compared unmeasured baselineMean candidateMean breached isGated }
  changedPins { pin before after fields { path } } slices { nodes { column value compared regressed } }`

export const comparisonOf = async (api, job, fields = FINDINGS) =>
  (await api.node(job.id, `... on EvaluationJob { comparison { ${fields} } }`)).comparison

export const compare = (api, baseline, candidate, fields = FINDINGS, rules = {}) =>
  api.run(
    `query ($rules: ComparisonRulesInput) {
      comparison(baseline: "${baseline.id}", candidate: "${candidate.id}", rules: $rules) { ${fields} } }`,
    { rules },
  )

export const exportOf = async (api, { id }, format = 'json') =>
  (await api.fetch(`/exports/${id}?format=${format}`)).text()

export async function builds(forge) {
  const [team, agent] = [await forge.tenant(), await mockAgent()]
  function start({ wrong, broken, usage, answer, label, ...settings } = {}) {
    agent.answer = answer ?? answering({ wrong, broken, usage })
    return team.start({ url: agent.url, agent: { label }, items: echoItems(20), retries: 0, ...settings })
  }
  return { team, agent, start, run: async (settings?) => team.ended((await start(settings)).id) }
}

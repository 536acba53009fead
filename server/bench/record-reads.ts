// Each derived read as a page would ask for it. `first` is the size of its page.
import type { Sample } from './estate.ts'

const STATE = 'id name state stateReason'
const EVIDENCE = 'id stance reason timing'
const PRECEDENT = 'id cause shares hasSameCause sharedFailures'
const BLAME = 'status headline changes { pin rationale decision { id } } history { nodes { runId passed job { id } } }'
const NODE = 'id kind title state count'

export const page = (list: string, first: number, fields: string, args = '') =>
  `${list}(first: ${first} ${args}) { totalCount nodes { ${fields} } }`

export const on = (id: string, type: string, fields: string) => `{ node(id: "${id}") { ... on ${type} { ${fields} } } }`

const graph = (id: string) =>
  `{ graph(around: "${id}", withDerived: true) { nodes { ${NODE} } edges { from to kind count } } }`

const registry = (first: number, args: string) =>
  `{ ${page('registry', first, 'id kind title state detail at', args)} }`

export const NESTED = `decisions { nodes { id rationale evidence { nodes { id stance job { precedents { nodes { id } } } } } } }`

export const READS = {
  "Agents' states": ({ project }, first) => on(project, 'Project', page('agents', first, STATE)),
  "Prompts' states": ({ project }, first) => on(project, 'Project', page('prompts', first, STATE)),
  "A dataset's state and evidence": ({ dataset }, first) =>
    on(dataset, 'Dataset', `${STATE} activeVersion { ${page('evidence', first, EVIDENCE)} }`),
  "Agents' claims": ({ project }, first) =>
    on(project, 'Project', page('agents', first, 'claim { statement standing confidence replaced { number } }')),
  "A claim's comparison": ({ agent }) => on(agent, 'Agent', 'claim { statement comparison { verdict headline } }'),
  "Agents' knowledge": ({ project }, first) =>
    on(project, 'Project', page('agents', first, 'knowledge { chosen rationale outcome state }')),
  'Decisions with evidence': ({ agent }, first) =>
    on(agent, 'Agent', page('decisions', first, `id headline rationale ${page('evidence', 5, EVIDENCE)}`)),
  Timeline: ({ agent }, first) =>
    on(
      agent,
      'Agent',
      `isBehind ${page('timeline', first, `at rationale actor { name } version { number state } diff { fields { path } } ${page('evidence', 5, EVIDENCE)}`)}`,
    ),
  Memory: ({ agent }, first) => on(agent, 'Agent', page('memory', first, 'text source', 'search: "better"')),
  'Precedents with resolutions': ({ job }, first) =>
    on(
      job,
      'EvaluationJob',
      page('precedents', first, `${PRECEDENT} resolution { job { id } decisions { nodes { id } } changes { pin } }`),
    ),
  "An item's blame": ({ item, agent }) => `{ blame(item: "${item}", agent: "${agent}") { ${BLAME} } }`,
  "Failed runs' blame": ({ job }, first) =>
    on(job, 'EvaluationJob', page('runs', first, 'blame { status headline }', 'outcomes: [FAILED, ERRORED]')),
  'Graph around a project': ({ project }) => graph(project),
  'Graph around a provider': ({ provider }) => graph(provider),
  'Graph around an agent': ({ agent }) => graph(agent),
  'Graph around a dataset': ({ dataset }) => graph(dataset),
  'Graph around a job': ({ job }) => graph(job),
  'Evolution of a model': ({ model }, first) =>
    `{ evolution(id: "${model}") { headline ${page('impact', first, NODE)} } }`,
  'Evolution of a dataset': ({ dataset }, first) =>
    `{ evolution(id: "${dataset}") { headline ${page('impact', first, NODE)} } }`,
  'Registry, newest': (_, first) => registry(first, ''),
  'Registry, by name': (_, first) => registry(first, 'sort: NAME'),
  'Registry, searched': (_, first) => registry(first, 'text: "refunds outage"'),
  'Registry of precedents': (_, first) => registry(first, 'kinds: [PRECEDENT]'),
  'Registry, by provider': ({ provider }, first) => registry(first, `provider: "${provider}"`),
  Attention: ({ project }, first) =>
    on(project, 'Project', `attention { state headline ${page('concerns', first, 'state reason subject { title }')} }`),
  Regressions: ({ project }, first) => on(project, 'Project', page('regressions', first, 'id stateReason')),
  'Agents, decisions, evidence, precedents': ({ project }, first) =>
    on(project, 'Project', page('agents', first, NESTED)),
} satisfies Record<string, (sample: Sample, first: number) => string>

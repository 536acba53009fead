import fc from 'fast-check'
import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { echoItems } from '../support/mock-agent.ts'
import { idsOf, workshop } from '../support/workshop.ts'

const forge = useForge()

const ACTIONS = [
  'job',
  'job',
  'job',
  'job',
  'version',
  'promote',
  'promote',
  'promote',
  'baseline',
  'flip',
  'flip',
  'delete',
]
const step = fc.tuple(fc.constantFrom(...ACTIONS), fc.noBias(fc.integer({ min: 0, max: 9999 })))
const HISTORIES = fc.sample(fc.array(fc.noBias(step), { minLength: 24, maxLength: 24 }), { seed: 20270101, numRuns: 3 })

const FAULTS = [{}, { wrong: [0, 1] }, { down: [0] }]

const CITES = 'evidence { nodes { id job { id } } }'
const ARTIFACT = `... on Artifact {
  decisions { nodes { id kind at rationale version { id } replaced { id } replacedBy { id } ${CITES} } }
  timeline { nodes { version { id } ${CITES} } }
  knowledge { id decision { id version { id } } ${CITES} } }
  ... on Agent { claim { id version { id } ${CITES} } } ... on Prompt { claim { id version { id } ${CITES} } }`
const JOB = `id observation { id } precedents { nodes { id resolution { job { id } decisions(first: 20) { nodes { id } } } } }`

const idsIn = (reply) => [...JSON.stringify(reply).matchAll(/"id":"([^"]+)"/g)].map(([, id]) => id)

/** Plays steps through the API, and keeps its own account of what was made. */
function player(shop) {
  const made = { artifacts: new Set(), versions: new Set(), pins: new Map() }
  const pick = (things, n) => [...things][n % [...things].length]
  const actions = {
    async job(n) {
      const job = await shop.job({
        ...pick(FAULTS, n),
        name: pick(['a', 'b'], n >> 2),
        on: pick(['c', 'd'], n >> 3),
        items: echoItems(2 + ((n >> 4) & 1)),
        template: pick([undefined, 'Say {{input}}', 'Badly say {{input}}'], n >> 5),
      })
      const versions = [job.agentVersion, job.datasetVersion, job.promptVersion ?? []].flat().map(({ id }) => id)
      made.pins.set(job.id, versions)
      for (const id of versions) made.versions.add(id)
      for (const { id } of [job.agent, job.dataset, job.prompt ?? []].flat()) made.artifacts.add(id)
    },
    async version(n) {
      const agent = pick(
        [...made.artifacts].filter((id) => id.startsWith('agent:')),
        n,
      )
      const { id } = await shop.run(
        `mutation { createAgentVersion(agentId: "${agent}", input: { url: "${shop.url}", label: "${n}" }) { id } }`,
      )
      made.versions.add(id)
    },
    promote: (n) => shop.promote({ id: pick(made.versions, n) }, n % 2 ? `Reason ${n}` : undefined),
    baseline: (n) => shop.act('promoteEvaluation', pick([...made.pins.keys()], n)),
    async flip(n) {
      await shop.archive({ id: pick(made.artifacts, n) })
      if (n % 5 > 0) await shop.restore({ id: pick(made.artifacts, n) })
    },
    delete: (n) => shop.act('deleteArtifact', pick(made.artifacts, n)),
  }
  // What is archived or deleted refuses most steps, and that is part of a history too.
  const play = (action, n) =>
    actions[action](n).catch((error) => (['CONFLICT', 'NOT_FOUND'].includes(error.code) ? null : Promise.reject(error)))
  return { made, play }
}

test.each(HISTORIES.map((steps, index) => [index + 1, steps]))(
  'random history %i keeps its record',
  async (_, steps) => {
    const shop = await workshop(forge)
    const { made, play } = player(shop)
    const [decided, given] = [new Map(), new Set()]

    for (const [turn, [action, n]] of [['job', 32], ...steps].entries()) {
      await play(action, n)
      if (turn % 3 > 0) continue
      const ids = [...made.artifacts]
      const { data, errors } = await shop.raw(`{
      ${ids.map((id, at) => `a${at}: node(id: "${id}") { ...Record }`).join(' ')}
      registry(project: "${shop.project}", first: 200) { nodes { id } }
      project(id: "${shop.project}") { evaluationJobs { nodes { ${JOB} } } }
    } fragment Record on Node { ${ARTIFACT} }`)
      expect(errors).toBeUndefined()
      for (const id of idsIn(data)) given.add(id)

      for (const [at, id] of ids.entries()) {
        const { decisions, timeline, knowledge, claim } = data[`a${at}`]
        const log = decisions.nodes.map(({ replacedBy: _later, evidence: _since, ...fixed }) => fixed).reverse()
        expect(log.slice(0, decided.get(id)?.length ?? 0)).toEqual(decided.get(id) ?? [])
        decided.set(id, log)
        expect(idsOf(data.registry)).toEqual(expect.arrayContaining(idsOf(decisions)))

        const pinning = (version) =>
          [...made.pins].flatMap(([job, pinned]) => (pinned.includes(version.id) ? job : [])).reverse()
        const cited = ({ evidence }) => evidence.nodes.map(({ job }) => job.id)
        for (const citing of [...decisions.nodes, ...timeline.nodes])
          expect(cited(citing)).toEqual(pinning(citing.version))
        expect(knowledge && cited(knowledge)).toEqual(knowledge && pinning(knowledge.decision.version))
        expect(claim ? cited(claim).filter((job) => !pinning(claim.version).includes(job)) : []).toEqual([])
      }
    }

    const ids = [...given]
    expect(ids.filter((id) => id.startsWith('decision:')).length).toBeGreaterThan(made.artifacts.size)
    expect(await Promise.all(ids.map((id) => shop.node(id)))).toEqual(ids.map((id) => ({ id })))
  },
)

// Every root query and the heavier fields of Project, as a page would ask for them, on the estate and on its tenth.
import fs from 'node:fs'
import { buildSchema } from 'graphql'
import { packageFile } from '../src/platform/package-root.ts'
import { briefRead, DIAGNOSES, intentRead } from './brok.ts'
import { buildEstate, type Estate, type Sample } from './estate.ts'
import { on, page, READS } from './record-reads.ts'
import { onBothEstates, type Reads } from './record.ts'
import type { Rig } from './rig.ts'

const ARTIFACT = 'id name slug description tags status state stateReason versionCount updatedAt'
const JOB = `id status state createdAt agent { name } agentVersion { number } datasetVersion { number dataset { name } }
  progress { planned passed failed errored } summary { passRate costUsd }`
const COMPARISON = 'verdict headline delta regressed improved changedPins { pin } metrics { label delta }'
const TOTALS = 'jobs runs passRate spentUsd'

/** Adds what the estate's tables do not hold: for each job an earlier one, a check and a benchmark. */
export async function withComparisons({ query, samples }: Estate) {
  const idOf = async (mutation: string) =>
    (await query<{ made: { id: string } }>(`mutation { made: ${mutation} { id } }`)).made.id
  async function widened(sample: Sample) {
    const { project, agent, dataset, job } = sample
    type Jobs = {
      nodes: {
        id: string
        status: string
        agentVersion: { id: string }
        agent: { id: string }
        profileVersion: { profile: { id: string } }
      }[]
    }
    const found = await query<{ dataset: { evaluationJobs: Jobs } }>(`{ dataset(id: "${dataset}") {
      evaluationJobs(first: 500, status: COMPLETED) { nodes { id agent { id } agentVersion { id } profileVersion { profile { id } } } } } }`)
    const earlier = found.dataset.evaluationJobs.nodes.find(
      (other) => other.agent.id === agent && other.agentVersion.id !== sample.agentVersion,
    )
    if (!earlier) throw new Error(`No other version of ${agent} ran on ${dataset}`)
    return {
      ...sample,
      baseline: earlier.id,
      baselineVersion: earlier.agentVersion.id,
      profile: earlier.profileVersion.profile.id,
      check: await idOf(
        `createRegressionCheck(input: { name: "Check", baselineId: "${earlier.id}", candidateId: "${job}" })`,
      ),
      benchmark: await idOf(
        `createBenchmark(input: { project: "${project}", name: "Versions", axis: VERSION, jobIds: ["${earlier.id}", "${job}"] })`,
      ),
    }
  }
  return { query, samples: await Promise.all(samples.map(widened)) }
}

type Wide = Awaited<ReturnType<typeof withComparisons>>['samples'][number]

const artifact =
  (root: 'agent' | 'prompt' | 'dataset' | 'profile'): Reads<Wide>[string] =>
  (sample, first) =>
    `{ ${root}(id: "${sample[root]}") { ${ARTIFACT} ${page('versions', first, 'id number notes state')} ${page('evaluationJobs', first, JOB)} } }`

const ofProject =
  (fields: (first: number) => string): Reads<Wide>[string] =>
  ({ project }, first) =>
    on(project, 'Project', fields(first))

const analytics = (days: number) =>
  ofProject(
    (first) => `analytics(days: ${days}) { totals { ${TOTALS} } days { date runs passRate }
  ${page('groups', first, `name totals { ${TOTALS} }`, 'by: AGENT')} }`,
  )

/** A name starts with its root field. `serverInfo` is the floor: it does next to nothing. */
export const ROOT_READS: Reads<Wide> = {
  serverInfo: () => '{ serverInfo { needsSetUp signUpOpen mailEnabled } }',
  viewer: () => '{ viewer { id name } }',
  me: () => '{ me { id name email } }',
  isAccountLinkOpen: () => '{ isAccountLinkOpen(purpose: RESET_PASSWORD, token: "unknown") }',
  invitation: () => '{ invitation(token: "unknown") { organizationName role } }',
  templates: () => '{ templates { key title description difficulty metrics { label } } }',
  organization: ({ organization }, first) =>
    `{ organization(id: "${organization}") { name viewerRole ${page('projects', first, 'id name')} } }`,
  organizations: (_, first) => `{ ${page('organizations', first, 'id name viewerRole')} }`,
  approvedTargets: (_, first) => `{ ${page('approvedTargets', first, 'origin organizationName')} }`,
  targetRequests: (_, first) => `{ ${page('targetRequests', first, 'origin organizationName')} }`,
  projects: (_, first) => `{ ${page('projects', first, 'id name slug organization { name }')} }`,
  project: ({ project }) => `{ project(id: "${project}") { id name slug organization { name viewerRole } } }`,
  node: ({ run }) => on(run, 'Run', 'outcome output latencyMs item { input expected } results { score passed }'),
  agent: artifact('agent'),
  prompt: artifact('prompt'),
  dataset: artifact('dataset'),
  profile: artifact('profile'),
  provider: ({ provider }) => `{ provider(id: "${provider}") { id name type url model enabled keyHint } }`,
  datasetPreview: () =>
    '{ datasetPreview(input: { format: CSV, text: "input,expected\\nHello,Hi" }) { columns items { input } } }',
  evaluationJob: ({ job }, first) =>
    `{ evaluationJob(id: "${job}") { ${JOB} gate { outcome } latencyHistogram { count } executionGraph { status }
      ${page('runs', first, 'id outcome output item { input }')} } }`,
  comparison: ({ baseline, job }, first) =>
    `{ comparison(baseline: "${baseline}", candidate: "${job}") { ${COMPARISON} ${page('items', first, 'kind')} } }`,
  regressionCheck: ({ check }) => `{ regressionCheck(id: "${check}") { name comparison { ${COMPARISON} } } }`,
  benchmark: ({ benchmark }) => `{ benchmark(id: "${benchmark}") { name leaderboard { headline entries { rank } } } }`,
  estimateEvaluation: ({ agentVersion, datasetVersion }) =>
    `{ estimateEvaluation(input: { agentVersionId: "${agentVersion}", datasetVersionId: "${datasetVersion}" }) { headline } }`,
  datasetFiles: () => '{ datasetFiles(input: { format: YAML, text: "- input: { file: a.png }" }) { name place } }',
  missingAttachments: ({ project }) => `{ missingAttachments(project: "${project}", hashes: ["${'0'.repeat(64)}"]) }`,
  versionDiff: ({ baselineVersion, agentVersion }) =>
    `{ versionDiff(from: "${baselineVersion}", to: "${agentVersion}") { fields { path } } }`,
  erasurePreview: ({ dataset }) => `{ erasurePreview(id: "${dataset}") { goes stays } }`,
  artifactSummary: ({ agent }) =>
    `{ artifactSummary(id: "${agent}") { decidingJobs { id } nextStep { kind } history { events { job { summary { passRate } } } } } }`,
  blame: READS["An item's blame"],
  graph: READS['Graph around a project'],
  evolution: READS['Evolution of a model'],
  registry: READS['Registry, newest'],
  advice: DIAGNOSES['Advice on the project'],
  investigation: DIAGNOSES.Investigation,
  ask: intentRead('FAILURE_EXPLAIN'),
  brief: briefRead('DAILY'),
  patterns: (_, first) => `{ ${page('patterns', first, 'key title summary severity')} }`,
  'patterns with occurrence counts': ({ project }) =>
    `{ ${page('patterns', 50, `key occurrenceCount(project: "${project}")`)} }`,
  "patterns, one pattern's occurrences": ({ project }, first) =>
    `{ ${page('patterns', 1, page('occurrences', first, JOB, `project: "${project}"`), 'search: "timeout" type: FAILURE_MODE')} }`,
  'project.agents': ofProject((first) =>
    page('agents', first, `${ARTIFACT} health availability activeVersion { number }`),
  ),
  'project.prompts': ofProject((first) => page('prompts', first, ARTIFACT, 'search: "refunds"')),
  'project.datasets': ofProject((first) => page('datasets', first, ARTIFACT)),
  'project.profiles': ofProject((first) => page('profiles', first, ARTIFACT)),
  'project.evaluationJobs': ofProject((first) => page('evaluationJobs', first, JOB)),
  'project.evaluationJobs that failed': ofProject((first) => page('evaluationJobs', first, JOB, 'status: FAILED')),
  'project.benchmarks': ofProject((first) => page('benchmarks', first, 'name jobCount leaderboard { headline }')),
  'project.regressionChecks': ofProject((first) =>
    page('regressionChecks', first, 'name comparison { verdict headline }'),
  ),
  'project.storage': ofProject(() => 'storage { totalBytes }'),
  'project.attention': READS.Attention,
  'project.regressions': READS.Regressions,
  'project.analytics over 30 days': analytics(30),
  'project.analytics over 366 days': analytics(366),
  'project.search': ofProject((first) => page('search', first, 'id kind title detail', 'text: "refunds"')),
}

export function rootsWithoutRead() {
  const schema = buildSchema(fs.readFileSync(packageFile('schema.graphql'), 'utf8'))
  return Object.keys(schema.getQueryType()?.getFields() ?? {}).filter((root) => !(root in ROOT_READS))
}

export function roots(rig: Rig) {
  const missing = rootsWithoutRead()
  if (missing.length > 0) throw new Error(`Add a read to bench/roots.ts for: ${missing.join(', ')}.`)
  // Some roots are for the platform's administrator, which no key is.
  return onBothEstates(ROOT_READS, 20, async (each, shape) =>
    withComparisons({ ...(await buildEstate(each, shape)), query: each.asOwner().query }),
  )(rig)
}

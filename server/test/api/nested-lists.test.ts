// Reads every list of every type that can itself be in a list, under few parents and under many, and counts the statements.
// A new list fails here until it is listed.
import { getNamedType, getNullableType, isAbstractType, isLeafType, isListType, isObjectType } from 'graphql'
import pg from 'pg'
import { beforeAll, expect, test } from 'vitest'
import { fillEstate, TENTH } from '../../bench/estate.ts'
import { Prisma } from '../../generated/prisma/client.ts'
import { schema } from '../../src/app/schema.ts'
import { inTransaction } from '../../src/platform/database/database.ts'
import { newUuid } from '../../src/platform/ids.ts'
import { groupBy, loadRows } from '../../src/platform/graphql/loaders.ts'
import { invite, newAddress, useForge } from '../support/forge.ts'
import { otlpRequest, otlpSpan } from '../support/otlp.ts'
import { recordStatements } from '../support/statements.ts'
import { uuidIn } from '../support/workshop.ts'

const forge = useForge({ worker: 'none' })

/** Organizations, each with the same rows. Together they stay under the 100 queries that share a statement. */
const [FEW, MANY] = [2, 5]

const PROJECT = 'projects(first: 1) > nodes'
const JOB = `${PROJECT} > evaluationJobs(first: 12) > nodes`
const RUN = `${PROJECT} > evaluationJobs(first: 4) > nodes > runs(first: 2, outcomes: [FAILED]) > nodes`
const artifacts = (noun) => `${PROJECT} > ${noun}s(first: 2) > nodes`
const versions = (noun) => `${artifacts(noun)} > versions(first: 3) > nodes`

const OF_ARTIFACT = 'decisions evaluationJobs memory pointerLog tags timeline versions'
const OF_VERSION = 'decisions evaluationJobs evidence replacedSecrets'

/** For each type, the way to it from an organization, and its lists. */
const LISTS = {
  Organization: ['', 'approvedTargets auditLog invitations members projects targetRequests'],
  Member: ['members > nodes', 'apiKeys'],
  Project: [
    PROJECT,
    'agents apiKeys benchmarks datasets evaluationJobs profiles prompts providers regressionChecks regressions reports search',
  ],
  Provider: [`${PROJECT} > providers > nodes`, 'headerNames'],
  Analytics: [`${PROJECT} > analytics(days: 366)`, 'days groups'],
  AnalyticsGroup: [`${PROJECT} > analytics(days: 366) > groups(by: AGENT) > nodes`, 'days'],
  Attention: [`${PROJECT} > attention`, 'concerns'],
  Benchmark: [`${PROJECT} > benchmarks > nodes`, 'jobs replacedSecrets'],
  Leaderboard: [`${PROJECT} > benchmarks > nodes > leaderboard`, 'alsoDiffersIn entries'],
  Agent: [artifacts('agent'), `${OF_ARTIFACT} capabilities healthChecks releases`],
  Prompt: [artifacts('prompt'), OF_ARTIFACT],
  Dataset: [artifacts('dataset'), OF_ARTIFACT],
  Profile: [artifacts('profile'), OF_ARTIFACT],
  AgentVersion: [versions('agent'), `${OF_VERSION} command headers`],
  PromptVersion: [versions('prompt'), `${OF_VERSION} messages variables`],
  DatasetVersion: [versions('dataset'), `${OF_VERSION} columns items`],
  ProfileVersion: [versions('profile'), `${OF_VERSION} metrics`],
  DatasetItem: [`${versions('dataset')} > items(first: 2) > nodes`, 'columns turns checks'],
  ItemTurn: [`${versions('dataset')} > items(first: 2) > nodes > turns`, 'checks'],
  Claim: [`${artifacts('agent')} > claim`, 'evidence'],
  Knowledge: [`${artifacts('agent')} > knowledge`, 'evidence'],
  Decision: [`${artifacts('agent')} > decisions(first: 8) > nodes`, 'evidence'],
  TimelineEntry: [`${artifacts('agent')} > timeline(first: 8) > nodes`, 'evidence'],
  Evidence: [`${versions('agent')} > evidence(first: 2) > nodes`, 'versions'],
  VersionDiff: [`${artifacts('dataset')} > timeline(first: 8) > nodes > diff`, 'fields items'],
  FieldChange: [`${artifacts('prompt')} > timeline(first: 8) > nodes > diff > fields`, 'words'],
  EvaluationJob: [JOB, 'executionGraph latencyHistogram metrics precedents promotionMoves replacedSecrets runs slices'],
  BaselineDepth: [`${JOB} > asBaseline`, 'pooledJobs'],
  Baseline: [`${JOB} > comparison > baseline`, 'pooledJobs'],
  RunnerNeeds: [`${JOB} > runner`, 'scorers'],
  Summary: [`${JOB} > summary`, 'errors failedAttempts metrics slices'],
  ColumnSummary: [`${JOB} > summary > slices(columns: ["input"])`, 'values'],
  TrialSummary: [`${JOB} > summary > trials`, 'passAtK passHatK'],
  ExecutionStep: [`${JOB} > executionGraph`, 'reasons'],
  Gate: [`${JOB} > gate`, 'checks metricFloors notes reasons sliceFloors'],
  RootCause: [`${JOB} > rootCause`, 'findings'],
  Finding: [`${JOB} > rootCause > findings`, 'examples references'],
  Precedent: [`${JOB} > precedents(first: 4) > nodes`, 'shares'],
  Resolution: [`${JOB} > precedents(first: 4) > nodes > resolution`, 'changes decisions'],
  ExplainedChange: [`${JOB} > precedents(first: 4) > nodes > resolution > changes`, 'fields'],
  Comparison: [`${JOB} > comparison`, 'changedPins items measures metrics outputDiff slices'],
  PinChange: [`${JOB} > comparison > changedPins`, 'fields'],
  ItemResult: [`${JOB} > comparison > items(first: 1) > nodes > candidate`, 'criteria results'],
  Run: [RUN, 'criteria failedAttempts results spans stages'],
  Transcript: [`${RUN} > transcript`, 'turns'],
  Turn: [
    `${RUN} > transcript > turns`,
    'documents documentsSeen extracted failedMetrics results toolCalls toolCallsSeen',
  ],
  ComparedItem: [`${JOB} > comparison > items(first: 1) > nodes`, 'turnChanges'],
  TurnChange: [`${JOB} > comparison > items(first: 1) > nodes > turnChanges`, 'outputDiff parts'],
  Span: [`${RUN} > spans`, 'attributes documents'],
  Stage: [`${RUN} > stages`, 'spanIds'],
  Blame: [`${RUN} > blame`, 'changes history'],
}

/** No organization leads to these. Each has the way to it from the root, and lists that take no statement at all. */
const LISTS_IN_MEMORY = {
  Template: [() => 'templates', 'items metrics'],
  PreviewItem: [() => 'datasetPreview(input: { format: CSV, text: "input,a\\nb,c\\nd,e" }) > items', 'columns'],
  AdvisorReport: [({ project }) => `advice(subject: "${project}") > advisors`, 'wouldHelp'],
  Recommendation: [({ project }) => `advice(subject: "${project}") > recommendations > nodes`, 'evidence'],
  InvestigationAnswer: [({ job }) => `investigation(job: "${job}") > answers`, 'statements'],
  Statement: [({ job }) => `investigation(job: "${job}") > answers > statements`, 'references'],
}

/** Nor to these, whose lists share the given number of statements among more parents than that. */
const LISTS_UNDER_ROOTS = {
  Pattern: [() => 'patterns > nodes', 'incoming occurrences outgoing tags', 12],
  GraphNode: [({ project }) => `graph(around: "${project}") > nodes`, 'members', 2],
}

/** A list is read once with each of its sets of arguments. */
const ARGUMENTS = {
  'Organization.auditLog': ['', 'project: $project'],
  'Project.agents': ['', 'search: "agent", status: ACTIVE'],
  'Project.evaluationJobs': ['', 'search: "agent", status: COMPLETED'],
  'Project.regressions': ['days: 366'],
  'Project.search': ['text: "refunds"'],
  'Analytics.groups': ['by: MODEL'],
  'DatasetVersion.items': ['', 'search: "order"'],
  'EvaluationJob.runs': ['', 'order: SLOWEST, outcomes: [PASSED], flaky: false, search: "order"'],
  'Comparison.items': ['', 'slice: { column: "topic", value: "refunds" }'],
  'Comparison.outputDiff': ['key: "1"'],
}

const isConnection = (type) => getNamedType(type).name.endsWith('Connection')
const isList = (type) => isListType(getNullableType(type))

/** As `Type.field`, the lists of whatever is in a list or is reached from something that is. */
function findNestedLists() {
  const repeated = new Set()
  function reach(type) {
    if (isAbstractType(type)) schema.getPossibleTypes(type).forEach(reach)
    if (!isObjectType(type) || repeated.has(type)) return
    repeated.add(type)
    for (const field of Object.values(type.getFields())) reach(getNamedType(field.type))
  }
  for (const type of Object.values(schema.getTypeMap()).filter(isObjectType)) {
    if (type.name.startsWith('__')) continue
    for (const field of Object.values(type.getFields())) if (isList(field.type)) reach(getNamedType(field.type))
  }
  return [...repeated]
    .filter((type) => !isConnection(type))
    .flatMap((type) =>
      Object.values(type.getFields())
        .filter((field) => isList(field.type) || isConnection(field.type))
        .map((field) => `${type.name}.${field.name}`),
    )
}

const toCases = (table) =>
  Object.entries(table).flatMap(([typeName, [path, fields, limit = 0]]) =>
    fields.split(' ').flatMap((fieldName) => {
      const name = `${typeName}.${fieldName}`
      return (ARGUMENTS[name] ?? ['']).map((args) => ({ name, args, path, typeName, fieldName, limit }))
    }),
  )

/** Every tenant has the same history, so more of them bring no new kind of row. */
async function furnish(db) {
  const team = await forge.tenant()
  const { project, organization } = team
  const shape = { agents: 2, agentVersions: 3, prompts: 2, promptVersions: 20, datasets: 2, jobs: 40, items: 20 }
  const sample = (await fillEstate(db, project, { ...TENTH, ...shape })).at(-1)
  const { evaluationJobs, agents, datasets } = await team.node(
    project,
    `... on Project { agents { nodes { id activeVersion { id } } } datasets(first: 1) { nodes { id } }
      evaluationJobs(first: 4) { nodes { id runs(first: 2, outcomes: [FAILED]) { nodes { traceId } } } } }`,
  )
  const jobIds = evaluationJobs.nodes.map(({ id }) => id)
  const key = await team.key('MEMBER')
  await team.key('VIEWER')
  const make = (mutation) => team.run(`mutation { ${mutation} { id } }`)
  await make(
    `createDatasetVersion(datasetId: "${datasets.nodes[0].id}", input: { items: [{ turns: ["order", "b"] }] })`,
  )
  await make(
    `createAgentVersion(agentId: "${agents.nodes[0].id}", input: { command: ["cat"], codeHash: "${'0'.repeat(64)}" })`,
  )
  for (const n of [1, 2]) {
    await invite(team, organization, newAddress())
    const checks = agents.nodes.map(({ id, activeVersion }) => ({
      id: newUuid(),
      agentId: uuidIn(id),
      versionId: uuidIn(activeVersion.id),
      state: 'HEALTHY',
      probe: 'GET /health',
    }))
    await forge.server.services.prisma.healthCheck.createMany({ data: checks })
    await team.run(
      `mutation { approveTarget(organizationId: "${organization}", origin: "http://127.0.0.1:${n}") { origin } }`,
    )
    await make(`requestTarget(organizationId: "${organization}", origin: "http://127.0.0.1:1${n}")`)
    await make(
      `createBenchmark(input: { project: "${project}", name: "b${n}", axis: AGENT, jobIds: ["${jobIds[n]}"] })`,
    )
    const check = await make(
      `createRegressionCheck(input: { name: "c${n}", baselineId: "${jobIds[n + 1]}", candidateId: "${jobIds[n - 1]}" })`,
    )
    await (await team.fetch(`/exports/${check.id}`)).text()
  }
  const spans = evaluationJobs.nodes.flatMap(({ runs }) => runs.nodes.map(({ traceId }) => otlpSpan(traceId, 1)))
  const headers = { 'content-type': 'application/json' }
  await key.fetch('/v1/traces', { method: 'POST', headers, body: JSON.stringify(otlpRequest(spans)) })
  await db.query(
    `UPDATE "EvaluationJob" SET status = 'RUNNING', summary = NULL, "completedAt" = NULL WHERE id IN (
      SELECT id FROM "EvaluationJob" WHERE "projectId" = $1 AND id <> $2 ORDER BY id DESC OFFSET 6 LIMIT 2)`,
    [uuidIn(project), uuidIn(sample.job)],
  )
  const trials = {
    count: 2,
    settledItems: 20,
    passedEveryTrial: 20,
    flakyItems: 0,
    itemsByPasses: [{ passes: 2, items: 20 }],
  }
  await db.query(`UPDATE "EvaluationJob" SET summary = jsonb_set(summary, '{trials}', $2) WHERE id = $1`, [
    uuidIn(jobIds[3]),
    trials,
  ])
  const scorer = { type: 'CODE', label: 'own', weight: 1, threshold: 0.5, codeHash: '0'.repeat(64) }
  await db.query(
    `UPDATE "EvaluationJob" SET pins = jsonb_insert(pins, '{profile,metrics,-1}', $2, true)
     WHERE "projectId" = $1 AND status = 'RUNNING'`,
    [uuidIn(project), scorer],
  )
  return sample
}

let sample
beforeAll(async () => {
  const db = new pg.Client(forge.install.env.FORGE_DATABASE_URL)
  await db.connect()
  for (let count = 0; count < MANY; count++) sample = await furnish(db)
  await db.end()
}, 120_000)

/** Gives the value of `list` in each parent at the end of the path, and the statements that were sent. */
async function read(path, selection) {
  const steps = path.split(' > ').filter(Boolean)
  const query = steps.reduceRight((inner, step) => `${step} { ${inner} }`, `list: ${selection}`)
  let data
  const sent = await recordStatements(forge.server, async () => void (data = await forge.owner.run(`{ ${query} }`)))
  const parents = steps
    .slice(1)
    .reduce((found, step) => found.flatMap((each) => each[/\w+/.exec(step)[0]] ?? []), [data].flat())
  return { lists: parents.map(({ list }) => list), sent }
}

function select({ typeName, fieldName, args }, page = 'first: 1') {
  const { type } = schema.getType(typeName).getFields()[fieldName]
  const given = args.replace('$project', `"${sample.project}"`)
  if (isConnection(type)) {
    const { id } = getNamedType(getNamedType(type).getFields().nodes.type).getFields()
    return `${fieldName}(${page} ${given}) { totalCount pageInfo { endCursor } nodes { ${id?.name ?? '__typename'} } }`
  }
  return `${fieldName}${given && `(${given})`} ${isLeafType(getNamedType(type)) ? '' : '{ __typename }'}`
}

/** Calls `check` with the selection of the first page, and then of the second. It returns the lists that it read. */
async function onTwoPages(list, check) {
  const cursor = (await check(select(list))).find((page) => page?.pageInfo?.endCursor)?.pageInfo.endCursor
  if (cursor) await check(select(list, `first: 1, after: "${cursor}"`))
}

function describeRepeats(sent) {
  const starts = groupBy(sent, (text) => text.replace(/\s+/g, ' ').slice(0, 160))
  return [...starts].flatMap(([start, { length }]) => (length > 2 ? `\n${length} times: ${start}` : [])).join('')
}

test('a transaction reads its own writes, and shares no batch with the rest of its request', async () => {
  const request = { ...forge.server.services, loaders: new Map() }
  const id = uuidIn(sample.provider)
  const query = Prisma.sql`SELECT model FROM "Provider" WHERE id = ${id}::uuid`
  const seen = await inTransaction(request, async (ctx) => {
    await ctx.db.provider.update({ where: { id }, data: { model: 'medium' } })
    return Promise.all([loadRows(request, query), loadRows(ctx, query)])
  })
  expect(seen).toEqual([[{ model: 'small' }], [{ model: 'medium' }]])
})

test('a statement holds at most 100 queries, and each gets its own rows in its own order', async () => {
  const ctx = { ...forge.server.services, loaders: new Map() }
  const sizes = Array.from({ length: 250 }, (_, size) => size)
  const countDown = (size) =>
    loadRows(ctx, Prisma.sql`SELECT n FROM generate_series(1, ${size}::int) n ORDER BY n DESC LIMIT 2`)
  let results
  const sent = await recordStatements(
    forge.server,
    async () => void (results = await Promise.all(sizes.map(countDown))),
  )
  expect(sent).toHaveLength(3)
  expect(results).toEqual(sizes.map((size) => [{ n: size }, { n: size - 1 }].filter(({ n }) => n > 0)))
})

test('every nested list is listed here', () => {
  const listed = toCases({ ...LISTS, ...LISTS_IN_MEMORY, ...LISTS_UNDER_ROOTS }).map(({ name }) => name)
  expect([...new Set(listed)].sort()).toEqual(findNestedLists().sort())
})

test.each(toCases(LISTS))('$name($args) takes as many statements for many parents as for few', (list) =>
  onTwoPages(list, async (selection) => {
    const under = (count) => read(`organizations(first: ${count}) > nodes > ${list.path}`, selection)
    const [few, many] = [await under(FEW), await under(MANY)]
    expect(few.lists.length).toBeGreaterThanOrEqual(FEW)
    expect(many.lists.length).toBeGreaterThan(few.lists.length)
    expect(many.sent.length, describeRepeats(many.sent)).toBe(few.sent.length)
    expect(many.lists.slice(0, few.lists.length)).toEqual(few.lists)
    return many.lists
  }),
)

test.each(toCases({ ...LISTS_IN_MEMORY, ...LISTS_UNDER_ROOTS }))('$name takes at most $limit statements', (list) =>
  onTwoPages(list, async (selection) => {
    const path = list.path(sample)
    const [without, { lists, sent }] = [await read(path, '__typename'), await read(path, selection)]
    expect(lists.length).toBeGreaterThan(Math.max(list.limit, 1))
    expect(sent.length - without.sent.length, describeRepeats(sent)).toBeLessThanOrEqual(list.limit)
    return lists
  }),
)

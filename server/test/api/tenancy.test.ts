// Walks every root field as anonymous, as another tenant and as a VIEWER, each as a key and as a person.
// A new field fails here until it is listed.
import fs from 'node:fs'
import { getNamedType, isLeafType } from 'graphql'
import { beforeAll, describe, expect, test } from 'vitest'
import { schema } from '../../src/app/schema.ts'
import { codeOf, invite, newAddress, PASSWORD, tokenIn, useForge } from '../support/forge.ts'

const forge = useForge({ worker: 'none' })

// Nothing listens here and no worker runs, so no call is ever made.
const url = 'http://127.0.0.1:1/'
const csv = '{ format: CSV, text: "input\\na" }'
const metrics = '{ metrics: [{ type: NON_EMPTY }] }'

/** Each takes the ids of one tenant's objects. */
const READS = {
  node: (ids) => `node(id: "${ids.job}") { id }`,
  organization: (ids) => `organization(id: "${ids.organization}") { id }`,
  project: (ids) => `project(id: "${ids.project}") { id }`,
  agent: (ids) => `agent(id: "${ids.agent}") { id }`,
  prompt: (ids) => `prompt(project: "${ids.project}", slug: "wording") { id }`,
  dataset: (ids) => `dataset(id: "${ids.dataset}") { id }`,
  profile: (ids) => `profile(id: "${ids.profile}") { id }`,
  provider: (ids) => `provider(id: "${ids.provider}") { id }`,
  datasetPreview: (ids) => `datasetPreview(input: ${csv}, datasetId: "${ids.dataset}") { id: __typename }`,
  evaluationJob: (ids) => `evaluationJob(id: "${ids.job}") { id }`,
  estimateEvaluation: (ids) => `estimateEvaluation(${WRITES.startEvaluation(ids)}) { id: __typename }`,
  versionDiff: (ids) => `versionDiff(from: "${ids.agentVersion}", to: "${ids.agentVersion}") { to { id } }`,
  comparison: (ids) => `comparison(baseline: "${ids.done}", candidate: "${ids.job}") { candidate { id } }`,
  regressionCheck: (ids) => `regressionCheck(id: "${ids.check}") { id }`,
  advice: (ids) => `advice(subject: "${ids.agent}") { subject { id } }`,
  graph: (ids) => `graph(around: "${ids.agent}") { nodes { id } }`,
  evolution: (ids) => `evolution(id: "${ids.agent}") { impact { nodes { id } } }`,
  artifactSummary: (ids) => `artifactSummary(id: "${ids.agent}") { decidingJobs { id } nextStep { id: kind } }`,
  blame: (ids) => `blame(item: "${ids.item}", agent: "${ids.agent}") { id: status }`,
  investigation: (ids) => `investigation(job: "${ids.job}") { job { id } }`,
  ask: (ids) => `ask(project: "${ids.project}", question: "Tell me about bot") { references { id } }`,
  brief: (ids) => `brief(project: "${ids.project}", kind: DAILY) { references { id } }`,
  benchmark: (ids) => `benchmark(id: "${ids.benchmark}") { id }`,
}

/** As READS, for ADMIN and above. */
const ADMIN_READS = {
  erasurePreview: (id) => `erasurePreview(id: "${id}") { targetId }`,
}

/** These take no id, and show only what is the caller's. */
const OWN_READS = {
  viewer: () => 'viewer { id }',
  me: () => 'me { id signIns { nodes { id } } }',
  organizations: () => 'organizations { nodes { id projects { nodes { id } } } }',
  projects: () => 'projects { nodes { id } }',
  registry: () => 'registry { nodes { id } }',
  missingAttachments: () => `missingAttachments(project: "nowhere", hashes: ["${'0'.repeat(64)}"])`,
  datasetFiles: () => `datasetFiles(input: ${csv}) { name }`,
  templates: () => 'templates { key }',
  patterns: () => 'patterns { nodes { id occurrences { nodes { id } } } }',
}

/** These show every tenant's, to a platform administrator alone. */
const PLATFORM_READS = {
  approvedTargets: 'approvedTargets { nodes { organizationId } }',
  targetRequests: 'targetRequests { nodes { organizationId } }',
}

/** These are the same for everyone, and hold no id. */
const PUBLIC_READS = {
  serverInfo: () => 'serverInfo { needsSetUp signUpOpen mailEnabled }',
  isAccountLinkOpen: () => 'isAccountLinkOpen(purpose: RESET_PASSWORD, token: "unknown")',
  invitation: () => `invitation(token: "${ours.invitationToken}") { email role organizationName hasAccount }`,
}

const WRITES = {
  inviteMember: (ids) => `input: { organizationId: "${ids.organization}", email: "x@example.com", role: VIEWER }`,
  revokeInvitation: (ids) => `id: "${ids.invitation}"`,
  changeMemberRole: (ids) => `id: "${ids.member}", role: VIEWER`,
  removeMember: (ids) => `id: "${ids.member}"`,
  transferOrganization: (ids) => `id: "${ids.organization}", memberId: "${ids.member}"`,
  requestTarget: (ids) => `organizationId: "${ids.organization}", origin: "${url}"`,
  withdrawTargetRequest: (ids) => `id: "${ids.targetRequest}"`,
  renameOrganization: (ids) => `id: "${ids.organization}", name: "x", revision: 1`,
  deleteOrganization: (ids) => `id: "${ids.organization}"`,
  createProject: (ids) => `input: { organizationId: "${ids.organization}", name: "x" }`,
  updateProject: (ids) => `id: "${ids.project}", input: { revision: 1 }`,
  deleteProject: (ids) => `id: "${ids.project}"`,
  createApiKey: (ids) => `input: { project: "${ids.project}", role: VIEWER }`,
  revokeApiKey: (ids) => `id: "${ids.apiKey}"`,
  createAgent: (ids) => `input: { project: "${ids.project}", name: "x", version: { url: "${url}" } }`,
  createAgentVersion: (ids) => `agentId: "${ids.agent}", input: { url: "${url}" }`,
  updateAgent: (ids) => `id: "${ids.agent}", input: { revision: 1 }`,
  replaceSecretHeaders: (ids) => `id: "${ids.agent}", url: "${url}", headers: []`,
  createPrompt: (ids) => `input: { project: "${ids.project}", name: "x", version: { template: "x" } }`,
  createPromptVersion: (ids) => `promptId: "${ids.prompt}", input: { template: "x" }`,
  createDataset: (ids) => `input: { project: "${ids.project}", name: "x", version: ${csv} }`,
  createDatasetVersion: (ids) => `datasetId: "${ids.dataset}", input: ${csv}`,
  createProfile: (ids) => `input: { project: "${ids.project}", name: "x", version: ${metrics} }`,
  createProfileVersion: (ids) => `profileId: "${ids.profile}", input: ${metrics}`,
  updateArtifact: (ids) => `id: "${ids.prompt}", input: { revision: 1 }`,
  archiveArtifact: (ids) => `id: "${ids.prompt}"`,
  restoreArtifact: (ids) => `id: "${ids.prompt}"`,
  deleteArtifact: (ids) => `id: "${ids.prompt}"`,
  erase: (ids) => `id: "${ids.dataset}"`,
  promoteVersion: (ids) => `id: "${ids.agentVersion}"`,
  evaluate: (ids) =>
    `input: { project: "${ids.project}", agent: { name: "x", version: { url: "${url}" } }, dataset: { name: "x", version: ${csv} } }`,
  evaluateMatrix: (ids) =>
    `input: { project: "${ids.project}", agents: [{ name: "x", version: { url: "${url}" } }], dataset: { name: "x", version: ${csv} } }`,
  dryRunEvaluation: (ids) => WRITES.evaluate(ids),
  dryRunMatrix: (ids) => WRITES.evaluateMatrix(ids),
  startEvaluation: (ids) =>
    `input: { agentVersionId: "${ids.agentVersion}", datasetVersionId: "${ids.datasetVersion}" }`,
  tryAgent: (ids) => `input: { project: "${ids.project}", version: { url: "${url}" }, input: "x" }`,
  createDemo: (ids) => `project: "${ids.project}"`,
  startTemplate: (ids) => `input: { template: REASONING, agentVersionId: "${ids.agentVersion}" }`,
  createProvider: (ids) => `project: "${ids.project}", input: { name: "x", type: CUSTOM, url: "${url}" }`,
  updateProvider: (ids) => `id: "${ids.provider}", input: { revision: 1 }`,
  deleteProvider: (ids) => `id: "${ids.provider}"`,
  testProvider: (ids) => `id: "${ids.provider}"`,
  listProviderModels: (ids) => `id: "${ids.provider}"`,
  checkAgentHealth: (ids) => `id: "${ids.agent}"`,
  editDatasetItems: (ids) => `versionId: "${ids.datasetVersion}", input: { add: [{ input: "x" }] }`,
  saveFailedRuns: (ids) => `jobId: "${ids.job}", input: { name: "x" }`,
  retryErrors: (ids) => `id: "${ids.job}"`,
  topUpEvaluation: (ids) => `id: "${ids.job}"`,
  rescoreEvaluation: (ids) => `id: "${ids.job}"`,
  cancelEvaluation: (ids) => `id: "${ids.job}"`,
  resumeEvaluation: (ids) => `id: "${ids.job}"`,
  promoteEvaluation: (ids) => `id: "${ids.job}"`,
  createRegressionCheck: (ids) => `input: { name: "x", baselineId: "${ids.done}", candidateId: "${ids.job}" }`,
  updateRegressionCheck: (ids) => `id: "${ids.check}", input: { revision: 1 }`,
  deleteRegressionCheck: (ids) => `id: "${ids.check}"`,
  createBenchmark: (ids) => `input: { project: "${ids.project}", name: "x", axis: AGENT, jobIds: ["${ids.job}"] }`,
  startBenchmark: (ids) =>
    `input: { name: "x", agentVersionIds: ["${ids.agentVersion}"], datasetVersionIds: ["${ids.datasetVersion}"] }`,
  updateBenchmark: (ids) => `id: "${ids.benchmark}", input: { revision: 1 }`,
  deleteBenchmark: (ids) => `id: "${ids.benchmark}"`,
}

/** Refused to every API key, whatever it names. With each is what a person of another tenant gets. */
const NOT_FOR_KEYS = {
  createOrganization: [() => `name: "${newAddress()}"`, undefined],
  approveTarget: [(ids) => `organizationId: "${ids.organization}", origin: "${url}"`, 'FORBIDDEN'],
  revokeTarget: [(ids) => `organizationId: "${ids.organization}", origin: "${url}"`, 'FORBIDDEN'],
  declineTargetRequest: [(ids) => `id: "${ids.targetRequest}"`, 'FORBIDDEN'],
  updateUser: [() => 'input: { name: "x" }', undefined],
  endSignIn: [(ids) => `id: "${ids.signIn}"`, 'NOT_FOUND'],
  acceptInvitation: [() => `token: "${ours.invitationToken}"`, 'BAD_INPUT'],
  changePassword: [() => `input: { currentPassword: "wrong", newPassword: "${PASSWORD}" }`, 'BAD_INPUT'],
  sendVerificationEmail: [() => '', 'UNAVAILABLE'],
  requestPasswordChangeCode: [() => '', 'UNAVAILABLE'],
}

const account = `name: "x", email: "x@example.com", password: "${PASSWORD}"`

/** These need no credentials, and credentials do not stand in for their own proof. With each is the reply without it. */
const PUBLIC_WRITES = {
  completeSetUp: [`input: { token: "x", ${account} }`, 'BAD_INPUT'],
  register: [`input: { ${account} }`, 'FORBIDDEN'],
  signIn: ['email: "x@example.com", password: "x"', 'BAD_INPUT'],
  refreshSession: ['', null],
  signOut: ['', true],
  verifyEmail: ['token: "x"', 'BAD_INPUT'],
  requestPasswordReset: ['email: "x@example.com"', 'UNAVAILABLE'],
  resetPassword: [`token: "x", password: "${PASSWORD}"`, 'BAD_INPUT'],
}

const SUBSCRIPTIONS = { evaluationJob: READS.evaluationJob }

async function comparing(team, job) {
  const exported = fs.readFileSync(new URL('../fixtures/job-export-v1.json', import.meta.url))
  const { id: done } = await team.start({ url, gate: { baseline: (await team.upload('a.json', exported)).id } })
  const { importedBaselineId } = await forge.server.services.prisma.evaluationJob.update({
    where: { id: done.split(':')[1] },
    data: { status: 'COMPLETED' },
  })
  const create = async (name) =>
    (await team.run(`mutation { ${name}(${WRITES[name]({ project: team.project, job: job.id, done })}) { id } }`)).id
  const [check, benchmark] = [await create('createRegressionCheck'), await create('createBenchmark')]
  await (await team.fetch(`/exports/${check}`)).text()
  const { reports } = await team.node(team.project, '... on Project { reports { nodes { id } } }')
  return { done, check, benchmark, baseline: `baseline:${importedBaselineId}`, report: reports.nodes[0].id }
}

/** Two failed jobs of a model, and what the record derives from them. */
async function derivedIds(team, agent, provider) {
  const failed = []
  for (const label of ['1', '2']) {
    const { id, agentVersion } = await team.start({ name: 'modelled', agent: { provider: 'p', model: 'm', label } })
    const data = { status: 'FAILED', completedAt: new Date() }
    await forge.server.services.prisma.evaluationJob.update({ where: { id: id.split(':')[1] }, data })
    failed.push({ id, agentVersion })
  }
  const [{ id: first, agentVersion }, { id: second }] = failed
  const { agent: modelled, precedents } = await team.node(
    second,
    '... on EvaluationJob { agent { id } precedents { nodes { id } } }',
  )
  const { nodes } = await team.run(`{ graph(around: "${provider}") { nodes { id kind } } }`)
  return {
    model: nodes.find(({ kind }) => kind === 'MODEL').id,
    observation: `observation:${first}`,
    evidence: `evidence:${first}`,
    decision: `decision:${agentVersion.id}`,
    claim: `claim:${agent}`,
    knowledge: `knowledge:${modelled.id}`,
    precedent: precedents.nodes[0].id,
  }
}

async function furnish() {
  const team = await forge.tenant()
  const job = await team.start({ url, template: '{{input}}', metrics: [{ type: 'NON_EMPTY' }] })
  const [viewer, owner] = [await team.key('VIEWER'), await team.key('OWNER')]
  const { items } = await team.node(job.datasetVersion.id, '... on DatasetVersion { items(first: 1) { nodes { id } } }')
  await forge.server.services.prisma.run.create({
    data: {
      jobId: job.id.split(':')[1],
      sequence: 1,
      trial: 1,
      outcome: 'PASSED',
      attempts: 1,
      latencyMs: 1,
      scores: {},
      completedAt: new Date(),
    },
  })
  const { runs } = await team.node(job.id, '... on EvaluationJob { runs { nodes { id } } }')
  const provider = await team.run(
    `mutation { createProvider(project: "${team.project}", input: { name: "p", type: CUSTOM, url: "${url}" }) { id } }`,
  )
  const { done, ...compared } = await comparing(team, job)
  const nodes = {
    ...compared,
    ...(await derivedIds(team, job.agent.id, provider.id)),
    provider: provider.id,
    organization: team.organization,
    project: team.project,
    apiKey: viewer.keyId,
    job: job.id,
    run: runs.nodes[0].id,
    item: items.nodes[0].id,
    agent: job.agent.id,
    agentVersion: job.agentVersion.id,
    prompt: job.promptVersion.prompt.id,
    promptVersion: job.promptVersion.id,
    dataset: job.datasetVersion.dataset.id,
    datasetVersion: job.datasetVersion.id,
    profile: job.profileVersion.profile.id,
    profileVersion: job.profileVersion.id,
  }
  const people = { viewer: await team.member('VIEWER'), owner: await team.member('OWNER') }
  const { link, invitation } = await invite(team, team.organization, newAddress())
  const { signIns } = await people.owner.run('{ me { signIns { nodes { id } } } }')
  const { id: targetRequest } = await people.owner.run(
    `mutation { requestTarget(organizationId: "${team.organization}", origin: "http://127.0.0.1:2") { id } }`,
  )
  const ids = {
    ...nodes,
    done,
    targetRequest,
    member: people.owner.memberId,
    invitation: invitation.id,
    signIn: signIns.nodes[0].id,
  }
  const both = { viewers: [viewer, people.viewer], owners: [owner, people.owner] }
  return { team, viewer, owner, people, ...both, nodes, ids, invitationToken: tokenIn(link) }
}

let ours, theirs, missing
beforeAll(async () => {
  ours = await furnish()
  theirs = await furnish()
  missing = Object.fromEntries(Object.entries(ours.ids).map(([name, id]) => [name, id.replace(/:.{8}/, ':00000000')]))
})

const firstEvent = async (api, field) => (await api.subscribe(`subscription { ${field} }`).next()).value

/** The reply with its ids and positions blanked, so that a foreign id's can be compared with a missing one's. */
const shapeOf = (reply) => JSON.stringify(reply).replace(/[0-9a-f-]{36}/g, '')

test('every root field is listed here', () => {
  const names = (type) => Object.keys(type.getFields()).sort()
  expect(names(schema.getQueryType())).toEqual(
    Object.keys({ ...READS, ...ADMIN_READS, ...OWN_READS, ...PLATFORM_READS, ...PUBLIC_READS }).sort(),
  )
  expect(names(schema.getMutationType())).toEqual(Object.keys({ ...WRITES, ...NOT_FOR_KEYS, ...PUBLIC_WRITES }).sort())
  expect(names(schema.getSubscriptionType())).toEqual(Object.keys(SUBSCRIPTIONS))
})

describe('queries', () => {
  test.each(Object.entries(READS))('%s', async (_name, field) => {
    const ask = (api, ids) => api.raw(`{ ${field(ids)} }`)
    expect(codeOf(await ask(forge.as(), ours.ids))).toBe('UNAUTHENTICATED')
    for (const viewer of ours.viewers) expect(JSON.stringify(await ask(viewer, ours.ids))).toMatch(/^\{"data":.*"id":"/)
    for (const stranger of theirs.owners) {
      const foreign = await ask(stranger, ours.ids)
      expect(Object.values(foreign.data ?? {}).filter(Boolean)).toEqual([])
      expect(shapeOf(foreign)).toBe(shapeOf(await ask(stranger, missing)))
    }
  })

  test.each(['dataset', 'agent', 'job', 'baseline', 'project', 'organization'])(
    'erasing a foreign %s',
    async (kind) => {
      for (const operation of [
        (id) => `{ ${ADMIN_READS.erasurePreview(id)} }`,
        (id) => `mutation { erase(id: "${id}") }`,
      ]) {
        const ask = (api, ids = ours.ids) => api.raw(operation(ids[kind]))
        expect(codeOf(await ask(forge.as()))).toBe('UNAUTHENTICATED')
        for (const viewer of ours.viewers) expect(codeOf(await ask(viewer))).toBe('FORBIDDEN')
        for (const stranger of theirs.owners) {
          const foreign = await ask(stranger)
          expect([codeOf(foreign), shapeOf(foreign)]).toEqual(['NOT_FOUND', shapeOf(await ask(stranger, missing))])
        }
      }
    },
  )

  test.each(Object.entries(OWN_READS))('%s', async (_name, field) => {
    expect(codeOf(await forge.as().raw(`{ ${field()} }`))).toBe('UNAUTHENTICATED')
    for (const stranger of theirs.owners) {
      const seen = JSON.stringify(await stranger.run(`{ ${field()} }`))
      expect(Object.values(ours.ids).filter((id) => seen.includes(id))).toEqual([])
    }
  })

  test.each(Object.entries(PLATFORM_READS))('%s', async (_name, field) => {
    expect(codeOf(await forge.as().raw(`{ ${field} }`))).toBe('UNAUTHENTICATED')
    for (const api of [...ours.viewers, ...ours.owners]) expect(codeOf(await api.raw(`{ ${field} }`))).toBe('FORBIDDEN')
    expect((await forge.owner.run(`{ ${field} }`)).nodes).toContainEqual({ organizationId: ours.ids.organization })
  })

  test.each(Object.entries(PUBLIC_READS))('%s', async (_name, field) => {
    const seen = await forge.as().run(`{ ${field()} }`)
    expect(seen).not.toBeNull()
    for (const api of [...ours.viewers, ...theirs.owners, forge.as('stale')])
      expect(await api.run(`{ ${field()} }`)).toEqual(seen)
  })

  test.each([
    ['members', [undefined, 'FORBIDDEN', undefined, 'FORBIDDEN']],
    ['invitations', ['FORBIDDEN', 'FORBIDDEN', undefined, 'FORBIDDEN']],
    ['targetRequests', ['FORBIDDEN', 'FORBIDDEN', undefined, 'FORBIDDEN']],
    ['auditLog', ['FORBIDDEN', 'FORBIDDEN', undefined, undefined]],
  ])("an organization's %s", async (field, codes) => {
    const ask = async (api) =>
      codeOf(await api.raw(`{ organization(id: "${ours.ids.organization}") { ${field} { nodes { id } } } }`))
    expect(await Promise.all([ours.people.viewer, ours.viewer, ours.people.owner, ours.owner].map(ask))).toEqual(codes)
  })

  test("the audit log's filter does not find a foreign project", async () => {
    const query = `{ organization(id: "${ours.ids.organization}") { auditLog(project: "${theirs.ids.project}") { totalCount } } }`
    expect(codeOf(await ours.people.owner.raw(query))).toBe('NOT_FOUND')
  })
})

describe('mutations', () => {
  function send(api, name, args) {
    const isLeaf = isLeafType(getNamedType(schema.getMutationType().getFields()[name].type))
    return api.raw(`mutation { ${name}${args && `(${args})`} ${isLeaf ? '' : '{ __typename }'} }`)
  }

  test.each(Object.entries(WRITES))('%s', async (name, args) => {
    expect(codeOf(await send(forge.as(), name, args(ours.ids)))).toBe('UNAUTHENTICATED')
    for (const viewer of ours.viewers) expect(codeOf(await send(viewer, name, args(ours.ids)))).toBe('FORBIDDEN')
    for (const stranger of theirs.owners) {
      const foreign = await send(stranger, name, args(ours.ids))
      expect(codeOf(foreign)).toBe('NOT_FOUND')
      expect(shapeOf(foreign)).toBe(shapeOf(await send(stranger, name, args(missing))))
    }
  })

  test.each(Object.entries(NOT_FOR_KEYS))('%s', async (name, [args, forStranger]) => {
    expect(codeOf(await send(forge.as(), name, args(ours.ids)))).toBe('UNAUTHENTICATED')
    for (const api of [ours.viewer, ours.owner, theirs.owner])
      expect(codeOf(await send(api, name, args(ours.ids)))).toBe('FORBIDDEN')
    for (const api of [ours.people.viewer, theirs.people.owner])
      expect(codeOf(await send(api, name, args(ours.ids)))).toBe(forStranger)
  })

  test.each(Object.entries(PUBLIC_WRITES))('%s', async (name, [args, expected]) => {
    for (const api of [forge.as(), forge.as('stale'), theirs.owner, await ours.team.member('VIEWER')]) {
      const reply = await send(api, name, args)
      expect(codeOf(reply) ?? reply.data[name]).toBe(expected)
    }
  })

  test('an organization cannot be handed to a member of another', async () => {
    const args = `id: "${ours.ids.organization}", memberId: "${theirs.ids.member}"`
    for (const api of [ours.people.owner, forge.owner])
      expect(codeOf(await send(api, 'transferOrganization', args))).toBe('NOT_FOUND')
  })

  test.each([
    'inviteMember',
    'revokeInvitation',
    'changeMemberRole',
    'removeMember',
    'transferOrganization',
    'requestTarget',
    'withdrawTargetRequest',
  ])("%s is refused even to the organization's own OWNER key", async (name) =>
    expect(codeOf(await send(ours.owner, name, WRITES[name](ours.ids)))).toBe('FORBIDDEN'),
  )

  test.each(['datasetVersion', 'promptVersion', 'profileVersion'])(
    'a foreign %s inside an input is not found',
    async (kind) => {
      const input = {
        agentVersionId: ours.ids.agentVersion,
        datasetVersionId: ours.ids.datasetVersion,
        [`${kind}Id`]: theirs.ids[kind],
      }
      const start = (api) =>
        api.raw('mutation ($input: StartEvaluationInput!) { startEvaluation(input: $input) { id } }', { input })
      expect(codeOf(await start(ours.owner))).toBe('NOT_FOUND')
      // Someone who can see both still cannot mix them.
      expect(codeOf(await start(forge.owner))).toBe('BAD_INPUT')
    },
  )
})

test.each([
  (ids, foreign) => `{ comparison(baseline: "${foreign.done}", candidate: "${ids.job}") { verdict } }`,
  (ids, foreign) => `{ comparison(baseline: "${foreign.baseline}", candidate: "${ids.job}") { verdict } }`,
  (ids, foreign) => `{ comparison(baseline: "${ids.done}", candidate: "${foreign.job}") { verdict } }`,
  ...['done', 'baseline'].map(
    (kind) => (ids, foreign) =>
      `mutation { startEvaluation(input: { agentVersionId: "${ids.agentVersion}", datasetVersionId: "${ids.datasetVersion}",
        gate: { baseline: "${foreign[kind]}" } }) { id } }`,
  ),
  (ids, { done }) => `mutation { createRegressionCheck(${WRITES.createRegressionCheck({ ...ids, done })}) { id } }`,
  (ids, { job }) => `mutation { createBenchmark(${WRITES.createBenchmark({ ...ids, job })}) { id } }`,
  (ids, { job }) =>
    `mutation { updateBenchmark(id: "${ids.benchmark}", input: { revision: 1, addJobIds: ["${job}"] }) { id } }`,
  (ids, { datasetVersion }) =>
    `mutation { startBenchmark(${WRITES.startBenchmark({ ...ids, datasetVersion })}) { id } }`,
])("a foreign id beside one's own is not found, case %#", async (operation) => {
  const foreign = await ours.owner.raw(operation(ours.ids, theirs.ids))
  expect(codeOf(foreign)).toBe('NOT_FOUND')
  expect(shapeOf(foreign)).toBe(shapeOf(await ours.owner.raw(operation(ours.ids, missing))))
})

test.each(Object.entries(SUBSCRIPTIONS))('subscription %s', async (_name, field) => {
  expect(codeOf(await firstEvent(forge.as(), field(ours.ids)))).toBe('UNAUTHENTICATED')
  for (const stranger of theirs.owners) expect(codeOf(await firstEvent(stranger, field(ours.ids)))).toBe('NOT_FOUND')
  for (const viewer of ours.viewers)
    expect((await firstEvent(viewer, field(ours.ids))).data).toEqual({ evaluationJob: { id: ours.ids.job } })
})

test('node opens every kind of id for its own tenant, and none for another', async () => {
  // A pattern is the same for every tenant.
  const types = [(await theirs.owner.node('pattern:TIMEOUT', '__typename')).__typename]
  for (const id of Object.values(ours.nodes)) {
    const node = await ours.owner.node(id, 'id __typename')
    expect([node.id, await theirs.owner.node(id), await theirs.people.owner.node(id)]).toEqual([id, null, null])
    types.push(node.__typename)
  }
  const { owner: admin, viewer } = ours.people
  const [entry] = (
    await admin.node(ours.ids.organization, '... on Organization { auditLog { nodes { id project { id } } } }')
  ).auditLog.nodes
  expect(entry.project).toBeNull()
  for (const [id, isForViewers] of [
    [ours.ids.member, true],
    [ours.ids.invitation, false],
    [entry.id, false],
    [admin.userId, true],
    [ours.ids.signIn, false],
  ]) {
    const node = await admin.node(id, 'id __typename')
    expect([node.id, (await viewer.node(id)) !== null]).toEqual([id, isForViewers])
    for (const other of [ours.owner, ...theirs.owners]) expect(await other.node(id)).toBeNull()
    types.push(node.__typename)
  }
  expect(types.sort()).toEqual(
    schema
      .getPossibleTypes(schema.getType('Node'))
      .map(({ name }) => name)
      .sort(),
  )
  for (const id of ['', 'agent:', 'agent:1', 'constructor:x', 'run:\0', ours.ids.agent.replace('agent', 'prompt')]) {
    expect(await ours.owner.node(id)).toBeNull()
  }
})

test.each(['job', 'benchmark', 'check'])('a report of a %s is for its own tenant', async (kind) => {
  const askers = [forge.as(), ...theirs.owners, ...ours.viewers]
  for (const format of ['json', 'csv', 'html']) {
    const replies = await Promise.all(askers.map((api) => api.fetch(`/exports/${ours.ids[kind]}?format=${format}`)))
    await Promise.all(replies.map((reply) => reply.text()))
    expect(replies.map(({ status }) => status)).toEqual([401, 404, 404, 200, 200])
  }
})

test('the plain routes keep to the same rules', async () => {
  const statusOf = async (api, ...request) => (await api.fetch(...request)).status
  const exported = `/exports/${ours.ids.job}`
  expect(await Promise.all([forge.as(), theirs.owner, ours.viewer].map((api) => statusOf(api, exported)))).toEqual([
    401, 404, 200,
  ])
  const upload = ['/uploads?name=a.csv', { method: 'POST', body: 'input\na' }]
  expect(await Promise.all([forge.as(), ours.viewer, ours.owner].map((api) => statusOf(api, ...upload)))).toEqual([
    401, 403, 201,
  ])
  expect(await Promise.all([theirs.people.owner, ours.people.viewer].map((api) => statusOf(api, exported)))).toEqual([
    404, 200,
  ])
  const { id } = await ours.owner.upload('a.csv', 'input\na')
  const reply = await theirs.owner.raw(
    `mutation { createDatasetVersion(datasetId: "${theirs.ids.dataset}", input: { uploadId: "${id}" }) { id } }`,
  )
  expect(codeOf(reply)).toBe('NOT_FOUND')
})

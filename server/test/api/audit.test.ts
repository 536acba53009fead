// Runs every mutation that changes a tenant's data. A new mutation fails here until it is listed.
import { expect, onTestFinished, test } from 'vitest'
import { schema } from '../../src/app/schema.ts'
import { codeOf, newAddress, PASSWORD, tokenIn, useForge } from '../support/forge.ts'
import { mockAgent, never } from '../support/mock-agent.ts'

const forge = useForge({ env: { FORGE_LOG_LEVEL: 'silent' } })

/** These change one person's account at most, which belongs to no organization. */
const NO_TENANT_DATA =
  `completeSetUp signIn refreshSession signOut endSignIn updateUser sendVerificationEmail verifyEmail
  requestPasswordReset resetPassword requestPasswordChangeCode changePassword tryAgent
  testProvider listProviderModels checkAgentHealth dryRunEvaluation dryRunMatrix`.split(/\s+/)

const db = () => forge.server.services.prisma
const logOf = async (api, organization, args = '') =>
  (
    await api.node(
      organization,
      `... on Organization { auditLog(first: 500 ${args}) { nodes { action targetId targetName detail actor { id } project { id } } } }`,
    )
  ).auditLog.nodes

test('every mutation that changes tenant data writes its entry, and none holds a secret', async () => {
  const covered = new Set(NO_TENANT_DATA)
  const { owner } = forge
  async function change(name, args, action, fields = 'id', api = owner) {
    const skip = await db().auditEntry.count()
    const result = await api.run(`mutation { ${name}(${args}) ${fields && `{ ${fields} }`} }`)
    const written = await db().auditEntry.findMany({ orderBy: { id: 'asc' }, skip })
    expect(
      written.map((entry) => entry.action),
      `${name}'s entries`,
    ).toContain(action)
    covered.add(name)
    return result
  }
  const [{ url }, silent] = [await mockAgent(), await mockAgent(never)]
  const header = (value) => `url: "${url}", headers: [{ name: "Authorization", value: "${value}" }]`
  const cases = (input) => `{ format: CSV, text: "input\\n${input}" }`
  const metric = (type) => `{ metrics: [{ type: ${type} }] }`

  const { id: org } = await change('createOrganization', 'name: "Audited"', 'organization.created')
  await change('renameOrganization', `id: "${org}", name: "Renamed", revision: 1`, 'organization.renamed')
  const ask = () => change('requestTarget', `organizationId: "${org}", origin: "${url}"`, 'target.requested')
  await change('declineTargetRequest', `id: "${(await ask()).id}"`, 'target.declined')
  await change('withdrawTargetRequest', `id: "${(await ask()).id}"`, 'target.request-withdrawn')
  await change('approveTarget', `organizationId: "${org}", origin: "${url}"`, 'target.approved', 'origin')
  await change('revokeTarget', `organizationId: "${org}", origin: "${url}"`, 'target.revoked', 'origin')
  const { id: project } = await change(
    'createProject',
    `input: { organizationId: "${org}", name: "One" }`,
    'project.created',
  )
  await change('updateProject', `id: "${project}", input: { revision: 1, name: "Two" }`, 'project.updated')
  const key = await change(
    'createApiKey',
    `input: { project: "${project}" }`,
    'api-key.created',
    'secret apiKey { id }',
  )
  await change('revokeApiKey', `id: "${key.apiKey.id}"`, 'api-key.revoked')

  const named = (version) => `input: { project: "${project}", name: "x", version: ${version} }`
  const { id: agent } = await change('createAgent', named(`{ ${header('first-secret-value')} }`), 'agent.created')
  const slow = await change(
    'createAgentVersion',
    `agentId: "${agent}", input: { url: "${silent.url}" }`,
    'agent-version.created',
  )
  await change('updateAgent', `id: "${agent}", input: { revision: 1, language: "Go" }`, 'agent.updated')
  await change('replaceSecretHeaders', `id: "${agent}", ${header('second-secret-value')}`, 'agent.secret-replaced')
  await change('promoteVersion', `id: "${slow.id}"`, 'agent-version.promoted')
  const { id: prompt } = await change('createPrompt', named('{ template: "a" }'), 'prompt.created')
  await change('createPromptVersion', `promptId: "${prompt}", input: { template: "b" }`, 'prompt-version.created')
  const { id: dataset } = await change('createDataset', named(cases('a')), 'dataset.created')
  const items = await change(
    'createDatasetVersion',
    `datasetId: "${dataset}", input: ${cases('b')}`,
    'dataset-version.created',
  )
  const { id: profile } = await change('createProfile', named(metric('NON_EMPTY')), 'profile.created')
  await change(
    'createProfileVersion',
    `profileId: "${profile}", input: ${metric('JSON_VALID')}`,
    'profile-version.created',
  )
  await change('updateArtifact', `id: "${prompt}", input: { revision: 1, name: "y" }`, 'prompt.updated')
  await change('archiveArtifact', `id: "${prompt}"`, 'prompt.archived')
  await change('restoreArtifact', `id: "${prompt}"`, 'prompt.restored')
  await change('deleteArtifact', `id: "${prompt}"`, 'prompt.deleted')

  await change('erase', `id: "${prompt}"`, 'prompt.erased', '')

  const stuck = await change(
    'startEvaluation',
    `input: { agentVersionId: "${slow.id}", datasetVersionId: "${items.id}" }`,
    'evaluation.started',
  )
  await change('cancelEvaluation', `id: "${stuck.id}"`, 'evaluation.cancelled')
  await change('resumeEvaluation', `id: "${stuck.id}"`, 'evaluation.resumed')
  await owner.act('cancelEvaluation', stuck.id)
  const subjects = `agent: { name: "x", version: { ${header('third-secret-value')} } }, dataset: { name: "x", version: ${cases('b')} }`
  const job = await change('evaluate', `input: { project: "${project}", ${subjects} }`, 'evaluation.started')
  await owner.ended(job.id)
  await change('promoteEvaluation', `id: "${job.id}"`, 'agent-version.rolled-back')
  await change('rescoreEvaluation', `id: "${job.id}"`, 'evaluation.started')
  await change(
    'editDatasetItems',
    `versionId: "${items.id}", input: { add: [{ input: "c" }] }`,
    'dataset-version.created',
  )
  const patchy = await mockAgent(({ input }, { response }) =>
    input === 'd' ? response.writeHead(400).end() : { output: '' },
  )
  const flawed =
    await owner.run(`mutation { evaluate(input: { project: "${project}", agent: { name: "y", version: { url: "${patchy.url}" } },
    dataset: { name: "y", version: ${cases('d\\ne')} } }) { id } }`)
  await owner.ended(flawed.id)
  await change('retryErrors', `id: "${flawed.id}"`, 'evaluation.started')
  await change('topUpEvaluation', `id: "${flawed.id}", isSameBuild: true`, 'evaluation.started')
  await change('saveFailedRuns', `jobId: "${flawed.id}", input: { name: "hard" }`, 'dataset.created')
  const pair = `name: "x", baselineId: "${job.id}", candidateId: "${flawed.id}"`
  const check = await change('createRegressionCheck', `input: { ${pair} }`, 'regression-check.created')
  await change(
    'updateRegressionCheck',
    `id: "${check.id}", input: { revision: 1, name: "y" }`,
    'regression-check.updated',
  )
  await change('deleteRegressionCheck', `id: "${check.id}"`, 'regression-check.deleted')
  const board = await change(
    'createBenchmark',
    `input: { project: "${project}", name: "x", axis: AGENT }`,
    'benchmark.created',
  )
  await change('updateBenchmark', `id: "${board.id}", input: { revision: 1, name: "y" }`, 'benchmark.updated')
  await change('deleteBenchmark', `id: "${board.id}"`, 'benchmark.deleted')
  const { agentVersion } = await owner.job(job.id)
  const matrix = `name: "x", agentVersionIds: ["${agentVersion.id}"], datasetVersionIds: ["${items.id}"]`
  await change('startBenchmark', `input: { ${matrix} }`, 'benchmark.created')
  const lists = `agents: [{ name: "listed", version: { url: "${url}" } }], dataset: { name: "x", version: ${cases('b')} }`
  await change('evaluateMatrix', `input: { project: "${project}", ${lists} }`, 'benchmark.created')
  const template = `template: REASONING, agentVersionId: "${agentVersion.id}"`
  await change('startTemplate', `input: { ${template} }`, 'evaluation.started', '__typename')
  const settings = `name: "x", type: CUSTOM, url: "${url}", apiKey: "fourth-secret-value"`
  const provider = await change('createProvider', `project: "${project}", input: { ${settings} }`, 'provider.created')
  await change(
    'updateProvider',
    `id: "${provider.id}", input: { revision: 1, apiKey: "fifth-secret-value" }`,
    'provider.updated',
  )
  await change('deleteProvider', `id: "${provider.id}"`, 'provider.deleted')
  await change('createDemo', 'project: "audited/demo"', 'project.created')
  await change('deleteProject', `id: "${project}"`, 'project.deleted')

  const invite = (email) =>
    change(
      'inviteMember',
      `input: { organizationId: "${org}", email: "${email}" }`,
      'invitation.created',
      'link invitation { id }',
    )
  await change('revokeInvitation', `id: "${(await invite(newAddress())).invitation.id}"`, 'invitation.revoked')
  const [person, email] = [await forge.person(), newAddress()]
  const tokens = [tokenIn((await invite(person.email)).link), tokenIn((await invite(email)).link)]
  await change('acceptInvitation', `token: "${tokens[0]}"`, 'member.joined', 'id', person)
  const account = `name: "x", email: "${email}", password: "${PASSWORD}", invitationToken: "${tokens[1]}"`
  await change('register', `input: { ${account} }`, 'member.joined', 'expiresAt', forge.as())
  const [newest, heir] = (await owner.node(org, '... on Organization { members { nodes { id } } }')).members.nodes
  await change('changeMemberRole', `id: "${newest.id}", role: VIEWER`, 'member.role-changed')
  await change('removeMember', `id: "${newest.id}"`, 'member.removed')
  await change('transferOrganization', `id: "${org}", memberId: "${heir.id}"`, 'organization.transferred')
  expect((await logOf(person, org)).length).toBe(await db().auditEntry.count())
  await change('deleteOrganization', `id: "${org}"`, 'organization.deleted', 'id', person)

  expect([...covered].sort()).toEqual(Object.keys(schema.getMutationType().getFields()).sort())
  const everything = JSON.stringify(await db().auditEntry.findMany())
  expect([key.secret, '-secret-value', PASSWORD, ...tokens].filter((secret) => everything.includes(secret))).toEqual([])
})

test('an entry says who did what, and a key sees only its own project', async () => {
  const team = await forge.tenant()
  const key = await team.key('ADMIN')
  const settings = { url: (await mockAgent()).url, agent: { headers: [{ name: 'X-Token', value: 'unchanged' }] } }
  await team.evaluate(settings)
  const before = await logOf(team, team.organization)
  const job = await key.evaluate(settings)
  await key.act('promoteEvaluation', job.id, 'reason: "Passed CI"')
  const by = { actor: { id: key.keyId }, project: { id: team.project }, targetName: 'bot v1' }
  expect(await logOf(team, team.organization)).toEqual([
    { ...by, action: 'agent-version.promoted', targetId: job.agentVersion.id, detail: 'Passed CI' },
    { ...by, action: 'evaluation.started', targetId: job.id, detail: null },
    ...before,
  ])
  const inProject = await logOf(team, team.organization, `project: "${team.project}"`)
  expect(inProject.at(-1).action).toBe('project.created')
  expect(await logOf(key, team.organization)).toEqual(inProject)
})

test('an entry keeps the name and the address of who it was, after a rename and a removal', async () => {
  const team = await forge.tenant()
  const admin = await team.member('ADMIN')
  const newKey = (api, name) =>
    api.run(`mutation { createApiKey(input: { project: "${team.project}", name: "${name}", role: ADMIN }) { secret } }`)
  const rename = (name) => admin.run(`mutation { updateUser(input: { name: "${name}" }) { id } }`)
  const key = forge.as((await newKey(admin, 'CI')).secret)
  await newKey(key, 'Second')
  await rename('Renamed')
  await newKey(admin, 'Third')
  await rename('Someone else')
  async function makers(api) {
    const { auditLog } = await api.node(
      team.organization,
      '... on Organization { auditLog { nodes { action actor { name } actorEmail } } }',
    )
    return auditLog.nodes
      .filter(({ action }) => action === 'api-key.created')
      .map(({ actor, actorEmail }) => [actor.name, actorEmail])
  }
  const names = ['Renamed', 'CI', 'Tester']
  expect(await makers(key)).toEqual(names.map((name) => [name, null]))
  await team.act('removeMember', admin.memberId)
  expect(await makers(team)).toEqual(names.map((name) => [name, admin.email]))
})

test('a change and its entry stand or fall together', async () => {
  const team = await forge.tenant()
  const before = await logOf(team, team.organization)
  // The dataset and the agent are made before the prompt is found wanting.
  await expect(team.start({ url: (await mockAgent()).url, template: '{{missing}}' })).rejects.toMatchObject({
    code: 'BAD_INPUT',
  })
  expect(await logOf(team, team.organization)).toEqual(before)

  await db().$executeRaw`ALTER TABLE "AuditEntry" ADD CONSTRAINT broken CHECK (false) NOT VALID`
  onTestFinished(() => db().$executeRaw`ALTER TABLE "AuditEntry" DROP CONSTRAINT broken`)
  expect(
    codeOf(
      await team.raw(`mutation { updateProject(id: "${team.project}", input: { revision: 1, name: "x" }) { id } }`),
    ),
  ).toBe('INTERNAL')
  expect(await team.node(team.project, '... on Project { name }')).toEqual({ name: 'Support' })
})

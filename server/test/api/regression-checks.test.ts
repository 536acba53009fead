import { expect, test } from 'vitest'
import { builds, numberOf } from '../support/builds.ts'
import { useForge } from '../support/forge.ts'
import { barrier } from '../support/mock-agent.ts'

const forge = useForge()

const CHECK = 'id name revision rules { margin maxRegressed } comparison { verdict regressed gate { outcome } }'

const create = (api, baseline, candidate, more = {}) =>
  api.run(`mutation ($input: CreateRegressionCheckInput!) { createRegressionCheck(input: $input) { ${CHECK} } }`, {
    input: { name: 'Release', baselineId: baseline.id, candidateId: candidate.id, ...more },
  })

const update = (api, { id }, input) =>
  api.run(
    `mutation ($input: UpdateRegressionCheckInput!) { updateRegressionCheck(id: "${id}", input: $input) { ${CHECK} } }`,
    { input },
  )

const read = (api, { id }) => api.run(`{ regressionCheck(id: "${id}") { ${CHECK} } }`)

const namesFor = async (api) =>
  (await api.node(api.project, '... on Project { regressionChecks { nodes { name } } }')).regressionChecks.nodes.map(
    ({ name }) => name,
  )

test('its findings are derived on read, so they follow a running job and an edit', async () => {
  const { team, run, start } = await builds(forge)
  const [before, held] = [await run(), barrier()]
  const after = await start({
    answer: async ({ input }) => (await held.opened, { output: numberOf(input) ? input : 'no' }),
  })
  const check = await create(team, before, after, { rules: { margin: 0.1 } })
  expect(check.comparison).toEqual({ verdict: 'INCOMPLETE', regressed: 0, gate: { outcome: 'UNDECIDED' } })
  held.open()
  await team.ended(after.id)
  const passing = { verdict: 'NO_CHANGE_DETECTED', regressed: 1, gate: { outcome: 'PASS' } }
  expect((await read(team, check)).comparison).toEqual(passing)

  expect(await update(team, check, { revision: 1, name: 'Hotfix' })).toMatchObject({
    name: 'Hotfix',
    comparison: passing,
  })
  expect(await update(team, check, { revision: 2, rules: { maxRegressed: 0 } })).toMatchObject({
    rules: { margin: null, maxRegressed: 0 },
    comparison: { verdict: 'INCONCLUSIVE', gate: { outcome: 'FAIL' } },
  })
  await expect(update(team, check, { revision: 2, name: 'Late' })).rejects.toMatchObject({ code: 'CONFLICT' })
  expect((await update(team, check, { revision: 3, baselineId: after.id })).comparison.gate.outcome).toBe('PASS')
})

test('it takes two jobs of one project and sound rules, and only an administrator deletes it', async () => {
  const [{ team, run }, other] = [await builds(forge), await builds(forge)]
  const [job, foreign, member] = [await run(), await other.run(), await team.key('MEMBER')]
  const check = await create(member, job, job)
  await create(member, job, job, { name: 'Newer' })
  for (const [attempt, code] of [
    [() => create(team, foreign, job), 'BAD_INPUT'],
    [() => create(member, foreign, job), 'NOT_FOUND'],
    [() => create(member, job, job, { name: ' ' }), 'BAD_INPUT'],
    [() => create(member, job, job, { rules: { costTolerance: -1 } }), 'BAD_INPUT'],
    [() => update(team, check, { revision: 1, candidateId: foreign.id }), 'BAD_INPUT'],
    [() => update(member, check, { revision: 1, baselineId: foreign.id }), 'NOT_FOUND'],
    [() => member.act('deleteRegressionCheck', check.id), 'FORBIDDEN'],
  ])
    await expect(attempt()).rejects.toMatchObject({ code })
  expect(await namesFor(member)).toEqual(['Newer', 'Release'])
  await team.act('deleteRegressionCheck', check.id)
  expect([await read(team, check), await namesFor(team), await team.node(job.id)]).toEqual([
    null,
    ['Newer'],
    { id: job.id },
  ])
})

test('it is as private as either of its jobs', async () => {
  const { team, run } = await builds(forge)
  const [secret, open, member] = [await run({ name: 'secret' }), await run(), await team.key('MEMBER')]
  const checks = [await create(team, secret, open), await create(team, open, secret)]
  await team.act('updateAgent', secret.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
  for (const check of checks)
    expect([await read(member, check), (await member.fetch(`/exports/${check.id}`)).status]).toEqual([null, 404])
  expect([await namesFor(member), await namesFor(team)]).toEqual([[], ['Release', 'Release']])
})

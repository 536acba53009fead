// What a job costs beside its runs. Many small jobs take as long as these statements do.
import { expect, onTestFinished, test, vi } from 'vitest'
import { openStack } from '../../src/app/stack.ts'
import { useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { recordStatements } from '../support/statements.ts'

const forge = useForge({ worker: 'none' })

/** The texts that name one of these ids, which housekeeping never does. A lane repeats some as time passes, so each counts once. */
function recordTexts(pools, ids: string[]) {
  const texts = new Set<string>()
  for (const pool of pools) {
    pool.on('acquire', (client) => {
      if (vi.isMockFunction(client.query)) return
      const query = client.query.bind(client)
      vi.spyOn(client, 'query').mockImplementation((statement, ...rest) => {
        const values = String(statement.values ?? rest[0])
        if (ids.some((id) => values.includes(id))) texts.add(statement.text ?? statement)
        return query(statement, ...rest)
      })
    })
  }
  return texts
}

test('a job takes 12 statements to start, and 13 to run and end', async () => {
  const team = await forge.tenant()
  const first = await team.start({ url: (await mockAgent()).url })
  const { agentVersion, datasetVersion } = await team.node(
    first.id,
    '... on EvaluationJob { agentVersion { id } datasetVersion { id } }',
  )
  await team.act('cancelEvaluation', first.id)
  const input = `{ agentVersionId: "${agentVersion.id}", datasetVersionId: "${datasetVersion.id}" }`
  let job
  const starting = await recordStatements(forge.server, async () => {
    job = await team.run(`mutation { startEvaluation(input: ${input}) { id } }`)
  })
  expect(starting).toHaveLength(12)

  const { services, close } = await openStack(forge.config, { worker: 'own' })
  onTestFinished(close)
  const ids = [job.id, agentVersion.id, datasetVersion.id, team.organization].map((id) => id.split(':')[1])
  const running = recordTexts([services.pool, services.executorPool], ids)
  await services.queueLanes([{ jobId: ids[0], number: 0, epoch: 0 }])
  expect((await team.ended(job.id)).summary.passed).toBe(5)
  expect([...running]).toHaveLength(13)
})

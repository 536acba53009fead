import { expect, test } from 'vitest'
import { datasetContent } from '../../src/datasets/items/item.ts'
import { matchesWhereSql } from '../../src/datasets/items/where.ts'
import { useForge } from '../support/forge.ts'
import { echo, mockAgent } from '../support/mock-agent.ts'
import { uuidIn } from '../support/workshop.ts'

const forge = useForge()

test("a column's value is matched as text, a number, a boolean, a blank or an entry of a list", async () => {
  const cells = [
    ['safety', ' safety ', 'Safety', ['abuse', 'safety'], '["safety", 2]', '[safety'],
    [1, '1', '1.0', '007', 7, true, 'TRUE', 'false'],
    [null, '', [], { name: 'x', nul: '\0' }, "50%_'"],
  ].flat()
  const items = cells.map((tag, n) => ({ ID: n + 1, input: `q${n + 1}`, expected: n < 2 ? 'yes' : { n }, tag }))
  const team = await forge.tenant()
  const job = await team.evaluate({ url: (await mockAgent(echo)).url, items })
  const { prisma } = forge.server.services
  const version = await prisma.version.findUnique({ where: { id: uuidIn(job.datasetVersion.id) } })
  const match = async (where) => {
    const rows = await prisma.$queryRaw`SELECT sequence FROM "DatasetItem" WHERE "versionId" = ${version.id}::uuid
      AND ${matchesWhereSql(datasetContent(version), where, 'where')} ORDER BY sequence`
    return rows.map(({ sequence }) => sequence)
  }
  for (const [where, sequences] of [
    [{ tag: 'safety' }, [1, 2, 4, 5]],
    [{ TAG: ['Safety', 'abuse', '[safety'] }, [3, 4, 6]],
    [{ tag: 1 }, [7, 8, 9]],
    [{ tag: '1.0' }, [7, 9]],
    [{ tag: 2 }, [5]],
    [{ tag: '007' }, [10]],
    [{ tag: 7 }, [11]],
    [{ tag: true }, [12, 13]],
    [{ tag: 'False' }, [14]],
    [{ tag: null }, [15, 16, 17]],
    [{ tag: '' }, [15, 16, 17]],
    [{ 'tag.name': 'x' }, [18]],
    [{ tag: "50%_'" }, [19]],
    [{ id: ['2', 3, 4], tag: 'safety' }, [2, 4]],
    [{ expected: 'yes' }, [1, 2]],
    [{ 'expected.n': 5 }, [6]],
    [{ input: 'q3' }, [3]],
    [{ tag: 'safe' }, []],
  ])
    expect([where, await match(where)]).toEqual([where, sequences])
  await expect(match({ topic: 'x' })).rejects.toThrow(
    `where names the column "topic", but the dataset's columns are "input", "expected", "ID", "tag".`,
  )
})

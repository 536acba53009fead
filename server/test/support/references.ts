import { expect } from 'vitest'

const TOLD = 'text basis references { id title }'
const ACTION = 'text path target { id title }'

export const INVESTIGATION = `query ($job: ID!) { investigation(job: $job) {
  verdict { state headline } confidence answers { question statements { ${TOLD} } }
  timeline(first: 200) { nodes { kind at statement { ${TOLD} } } }
  causes { immediate { ${TOLD} } contributing { ${TOLD} } historical { ${TOLD} } relatedChanges { ${TOLD} } }
  summary { cause { ${TOLD} } confidence outcome changeNotes { ${TOLD} } symptoms { ${TOLD} }
    earlier { title job { id } changes { pin } } }
  examples { run { id sequence outcome } compared { kind baseline { output } candidate { output } } }
  impact { ${TOLD} } memory { ${TOLD} } actions { ${ACTION} } followUps { question about subject { id } } } }`

export const ANSWER = `intent verdict { state headline } confidence understood about steps { ${TOLD} } impact { ${TOLD} }
  recommendations { ${ACTION} } references { id kind title state } followUps { question about subject { id } }`

const objectsIn = (value) =>
  value && typeof value === 'object' ? [value, ...Object.values(value).flatMap(objectsIn)] : []

/** Every statement in a reply cites something and is whole, and every id in it opens. Gives the number of ids. */
export async function expectToOpen(api, reply) {
  const objects = objectsIn(reply)
  expect(objects.filter(({ basis, references }) => basis && references?.length === 0)).toEqual([])
  expect(JSON.stringify(reply).match(/.{0,60}(undefined|NaN|\[object|Infinity|[a-z] null).{0,20}/)?.[0]).toBeUndefined()
  const ids = [...new Set(objects.flatMap(({ id }) => id ?? []))]
  expect(await Promise.all(ids.map(async (id) => (await api.node(id))?.id))).toEqual(ids)
  return ids.length
}

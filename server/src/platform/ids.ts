import { v7 } from 'uuid'

export const newUuid = (): string => v7()

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/

/** The UUID inside a public id such as `agent:…`, or null when the id is of another kind or malformed. */
export function parseUuid(prefix: string, id: string) {
  const uuid = id.slice(prefix.length + 1)
  return id.startsWith(`${prefix}:`) && UUID.test(uuid) ? uuid : null
}

// Runs and items are numbered within their job or version. The parent's UUID leaves its last 32 bits at zero and a
// child puts its number there, so millions of rows get UUIDs without a column or an index for them.

export const childUuid = (parent: string, number: number) => parent.slice(0, -8) + number.toString(16).padStart(8, '0')

export const newParentUuid = () => childUuid(newUuid(), 0)

export function splitChildUuid(uuid: string) {
  const number = Number.parseInt(uuid.slice(-8), 16)
  return number > 0 && number < 2 ** 31 ? { parent: childUuid(uuid, 0), number } : null
}

// A reply may repeat the conversation. When the agent adds nothing, a path into that leads to what was said before.
import { getAtPath, getMember, type Json } from '@broks-forge/sdk/json'
import type { Location } from '../../platform/json-path.ts'
import { finalText } from '../../providers/backends/final-text.ts'
import { isUserMessage, messageRole, readMessage, unwrapMessage } from './blocks.ts'
import { listOrEmpty } from './parsed-reply.ts'

export const readText = (message: Json | undefined) => finalText(readMessage(message))

export const isQuestion = (message: Json | undefined) => messageRole(message) === 'asker' && readText(message) !== ''

const messageAt = (document: Json, location: Location) => unwrapMessage(getAtPath(document, location) ?? null)

/** Whether the location is a message of the user's, or in what that says. */
export const isInUserMessage = (document: Json, location: Location) =>
  isUserMessage(messageAt(document, location)) ||
  location.some(
    (step, at) => (step === 'content' || step === 'parts') && isQuestionHolder(document, location.slice(0, at)),
  )

function isQuestionHolder(document: Json, location: Location) {
  const isWrapped = location.at(-1) === 'kwargs' || location.at(-1) === 'data'
  return [location, ...(isWrapped ? [location.slice(0, -1)] : [])]
    .map((at) => messageAt(document, at))
    .some((message) => isUserMessage(message) && isQuestion(message))
}

/** Whether the location is in the newest question, or in the answer to an earlier one. `listSaid` gives what was sent. */
export function isInEarlierMessage(document: Json, location: Location, listSaid: () => Json[]) {
  const depth = location.findIndex(
    (step, at) => typeof step === 'number' && messageRole(messageAt(document, location.slice(0, at + 1))),
  )
  if (depth < 0) return false
  const list = listOrEmpty(getAtPath(document, location.slice(0, depth))).map(unwrapMessage)
  const place = Number(location[depth])
  const said = listSaid()
  const newest = readText(said.findLast(isQuestion))
  const asked = list.findLastIndex((message) => isQuestion(message) && readText(message) === newest)
  if (place === asked) return true
  const answered = list.slice(0, place).findLastIndex(isQuestion)
  const isOldAnswer = (message: Json) =>
    getMember(message, 'role') === 'assistant' && readText(message) === readText(list[place])
  const followsOldQuestion = said.some(
    (message) => isQuestion(message) && readText(message) === readText(list[answered]),
  )
  return answered !== asked && followsOldQuestion && said.some(isOldAnswer)
}

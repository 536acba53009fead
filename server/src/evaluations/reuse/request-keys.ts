// Tells which items of two jobs send the agent the same request.
import { stringifyJson, type Json } from '@broks-forge/sdk/json'
import type { Version } from '../../../generated/prisma/client.ts'
import { createProtocol } from '../../agents/protocols/protocols.ts'
import { createRequestBuilder } from '../../agents/turn-request.ts'
import { createItemLookups, datasetContent, findVariableSource, type Item } from '../../datasets/items/item.ts'
import { readScenario } from '../../datasets/items/scenario.ts'
import { createOpenColumnReader } from '../../metrics/open-columns.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { getPromptTemplate } from '../../prompts/prompts.ts'
import type { Pins } from '../jobs/pins.ts'
import { fingerprintSimulator } from '../pairing/grading-match.ts'

/** What a job sends, and how it grades. */
export interface Setup {
  pins: Pins
  dataset: Version
  prompt?: Version | null | undefined
}

/** Where a provider's calls go. Its name, prices and pace change no answer. */
export function locateProvider({ providers }: Pins, id: string | undefined) {
  const pin = id === undefined ? undefined : providers?.[id]
  return pin ? [pin.type, pin.url, pin.region, pin.cloudProject, pin.location].join(' ') : null
}

/** The agent's settings, with its model and where that is served. */
export const fingerprintAgent = (pins: Pins) => fingerprint([pins.agent, locateProvider(pins, pins.agent.provider)])

const getTemplate = ({ prompt }: Setup) => (prompt ? getPromptTemplate(prompt) : null)

function fingerprintUser({ pins }: Setup) {
  const { simulator } = pins.profile
  return simulator ? `${fingerprintSimulator(simulator)} ${locateProvider(pins, simulator.provider)}` : null
}

/** For two jobs of one agent: every item sends what the item in its place sent. */
export const areRequestsInPlace = (before: Setup, after: Setup) =>
  before.dataset.fingerprint === after.dataset.fingerprint &&
  getTemplate(before) === getTemplate(after) &&
  fingerprintUser(before) === fingerprintUser(after) &&
  // The metrics decide which columns are kept from code.
  (!after.pins.agent.codeHash || fingerprint(before.pins.profile) === fingerprint(after.pins.profile))

/** Its function gives the same text for two items only if one agent would be sent the same for both. */
export function createRequestKey(setup: Setup) {
  const { agent, profile, promptVariables = [] } = setup.pins
  const [content, template, user] = [datasetContent(setup.dataset), getTemplate(setup), fingerprintUser(setup)]
  const lookups = createItemLookups(content, { withExpected: false })
  const buildRequest = createRequestBuilder(template, content)
  const { placeholders, sendsMessages } = createProtocol(agent)
  const inBody = placeholders.map(({ name }) => name)
  const sendsInput = agent.protocol !== 'JSON' || sendsMessages
  const inSingle = sendsInput ? [...new Set(['input', ...inBody])] : inBody
  // In a conversation, the input is the user's newest message under every name that it has.
  const inTurns = [...promptVariables, ...inBody].filter((name) => findVariableSource(name, content)?.from !== 'input')
  const ofTemplate = fingerprint(template)

  function describeRequest(item: Item): Json[] {
    const fromItem = lookups(item)
    const { turns, goal } = readScenario(content, item)
    if (turns || goal) {
      const script = goal ? [goal, user] : (turns ?? []).map((turn) => [turn.user])
      return ['turns', script, ofTemplate, ...inTurns.map((name) => fromItem(name) ?? null)]
    }
    const { lookUp, messages } = buildRequest(fromItem)
    return [
      'single',
      template !== null && sendsInput ? messages() : null,
      ...inSingle.map((name) => lookUp(name) ?? null),
    ]
  }

  // Code is handed its columns whether or not it reads them.
  const readColumns = agent.codeHash ? createOpenColumnReader(profile, content, promptVariables) : null
  const listColumns = (item: Item) =>
    readColumns && Object.entries(readColumns(item)).sort(([a], [b]) => (a < b ? -1 : 1))

  return (item: Item) => stringifyJson([describeRequest(item), listColumns(item)])
}

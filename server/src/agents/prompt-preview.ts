import { badInput, notFound } from '@broks-forge/sdk/errors'
import { compilePrompt, RUN_MESSAGES } from '@broks-forge/sdk/prompt'
import type { Version } from '../../generated/prisma/client.ts'
import { createItemLookups, datasetContent } from '../datasets/items/item.ts'
import { findItem } from '../datasets/items/items.ts'
import { readScenario } from '../datasets/items/scenario.ts'
import type { Context } from '../platform/context.ts'
import { getPromptTemplate } from '../prompts/prompts.ts'
import { loadVersion } from '../versions/versions.ts'
import { createRequestBuilder } from './turn-request.ts'

/** Of a conversation, the first turn. */
export async function previewPrompt(ctx: Context, version: Version, itemId: string) {
  const item = await findItem(ctx, itemId)
  if (!item) throw notFound('item', itemId)
  const dataset = datasetContent(await loadVersion(ctx, item.versionId))
  const lookUp = createItemLookups(dataset, { withExpected: false })(item)
  const { turns, goal } = readScenario(dataset, item)
  const said = goal ? "(The simulated user's first message)" : turns?.[0]?.user
  const template = getPromptTemplate(version)
  const isFilled = (name: string) =>
    (name === 'input' || name === RUN_MESSAGES ? (said ?? lookUp('input')) : lookUp(name)) !== undefined
  const missing = compilePrompt(template).placeholders.find(({ name, optional }) => !optional && !isFilled(name))
  if (missing)
    throw badInput(`The prompt uses {{${missing.name}}}, but item ${item.sequence} offers no "${missing.name}".`)
  return createRequestBuilder(template, dataset)(lookUp, said).prompt ?? ''
}

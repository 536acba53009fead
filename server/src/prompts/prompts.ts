import { badInput, notFound } from '@broks-forge/sdk/errors'
import { compilePrompt } from '@broks-forge/sdk/prompt'
import { promptVersionSchema } from '@broks-forge/sdk/schema/prompt'
import * as z from 'zod'
import type { Version } from '../../generated/prisma/client.ts'
import { datasetContent, createItemLookups } from '../datasets/items/item.ts'
import { findItem } from '../datasets/items/items.ts'
import type { Context } from '../platform/context.ts'
import { createJsonParser } from '../platform/database/stored-json.ts'
import { createVersioning } from '../versions/versioning.ts'
import { addVersion, loadVersion } from '../versions/versions.ts'

const parsePromptContent = createJsonParser('Version', 'content', z.object({ template: z.string() }))

export const getPromptTemplate = (version: Version) => parsePromptContent(version).template

export const prompts = createVersioning('PROMPT', promptVersionSchema, (ctx, prompt, { template, notes }) =>
  addVersion(ctx, prompt, { content: { template }, notes }),
)

export async function previewPrompt(ctx: Context, version: Version, itemId: string) {
  const item = await findItem(ctx, itemId)
  if (!item) throw notFound('item', itemId)
  const lookUp = createItemLookups(datasetContent(await loadVersion(ctx, item.versionId)), { withExpected: false })(
    item,
  )
  const { placeholders, render } = compilePrompt(getPromptTemplate(version))
  const missing = placeholders.find(({ name, optional }) => !optional && lookUp(name) === undefined)
  if (missing)
    throw badInput(`The prompt uses {{${missing.name}}}, but item ${item.sequence} offers no "${missing.name}".`)
  return render(lookUp)
}

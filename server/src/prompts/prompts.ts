import { toPromptTemplate } from '@broks-forge/sdk/prompt'
import { promptVersionSchema } from '@broks-forge/sdk/schema/prompt'
import * as z from 'zod'
import { createJsonParser } from '../platform/database/stored-json.ts'
import { createVersioning } from '../versions/versioning.ts'
import { addVersion, type VersionContent } from '../versions/versions.ts'

const parsePromptContent = createJsonParser('Version', 'content', z.object({ template: z.string() }))

export const getPromptTemplate = (version: VersionContent) => parsePromptContent(version).template

export const prompts = createVersioning('PROMPT', promptVersionSchema, (ctx, prompt, { template, messages, notes }) =>
  addVersion(ctx, prompt, { content: { template: template ?? toPromptTemplate(messages ?? []) }, notes }),
)

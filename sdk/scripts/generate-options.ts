// Writes the types of `forge.yaml`'s keys, with their descriptions, so that the package's types need no zod.
import fs from 'node:fs'
import * as z from 'zod'
import { createAuxiliaryTypeStore, printNode, zodToTs } from 'zod-to-ts'
import { forgeFileSchema } from '../src/schema/forge-file.ts'
import { promptMessagesSchema } from '../src/schema/prompt.ts'

const options = {
  auxiliaryTypeStore: createAuxiliaryTypeStore(),
  metadataRegistry: z.globalRegistry,
  io: 'input',
} as const
const toType = (schema: z.ZodType) => zodToTs(schema, options).node

// A message may also be the conversation's place alone, which its schema turns into an object first.
const message = promptMessagesSchema.element
const overrides = new Map([[message, () => toType(z.union([message, z.string()]))]])

const written = printNode(zodToTs(forgeFileSchema, { ...options, overrides }).node)
  // No value fits a strict object's index signature. TypeScript refuses an unknown key without it.
  .replace(/^ *\[x: string\]: never;\n/gm, '')
  .replaceAll('Relative to this file', 'Relative to the working directory')

fs.writeFileSync('src/library/forge-file.d.ts', `export type ForgeFile = ${written}\n`)

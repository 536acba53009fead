// The two committed files that are generated from the code.
import { forgeFileSchema } from '@broks-forge/sdk/schema/forge-file'
import { lexicographicSortSchema, printSchema } from 'graphql'
import * as z from 'zod'
import { schema } from '../src/app/schema.ts'
import { packageFile } from '../src/platform/package-root.ts'

export const GENERATED = {
  [packageFile('schema.graphql')]: `${printSchema(lexicographicSortSchema(schema))}\n`,
  [packageFile('sdk', 'forge.schema.json')]:
    `${JSON.stringify({ title: 'forge.yaml', ...z.toJSONSchema(forgeFileSchema, { io: 'input', target: 'draft-7' }) }, null, 2)}\n`,
}

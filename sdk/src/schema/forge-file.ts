// The shape of `forge.yaml`. Its parts are the API's own schemas, so the two cannot disagree.
import * as z from 'zod'
import { agentVersionSchema } from './agent.ts'
import { inlineItemsSchema, readOptionsSchema, refuseFileOptions } from './dataset.ts'
import { jobOptionsSchema } from './job.ts'
import { createMatrixSchema } from './matrix.ts'
import { profileVersionSchema } from './metric.ts'
import { name, prose, text } from './validation.ts'
import { promptFields } from './prompt.ts'
import { providerSchema } from './provider.ts'

const { label, gitCommit, codeHash, body, ...agentSettings } = agentVersionSchema.shape
const { trials, autoTrials, ...jobSettings } = jobOptionsSchema.shape
const file = text(4000).min(1).describe('Relative to this file.')

const agent = z
  .strictObject({
    name,
    version: label.describe('A label for the build. The git commit by default. A new label makes a new version.'),
    body: z
      .unknown()
      .optional()
      .describe('The request, with {{input}} and {{column}} placeholders. Default: { input: "{{input}}" }.'),
    ...agentSettings,
  })
  .refine(
    ({ url, provider, module, command }) => [url, provider, module, command].filter(Boolean).length === 1,
    'needs one of url, provider, module and command',
  )

export type FileAgent = z.output<typeof agent>

const formatCredentials = ({ headers, auth }: FileAgent) => JSON.stringify([headers, auth])

const prompt = z
  .strictObject({ name, ...promptFields, file: file.optional() })
  .refine(
    (settings) => [settings.template, settings.messages, settings.file].filter((way) => way !== undefined).length === 1,
    'needs either a template or a file, or else messages',
  )

const dataset = z
  .strictObject({
    name,
    file: file.optional(),
    items: inlineItemsSchema
      .optional()
      .describe('In place of a file. Each has an input, turns or a goal, and may have checks and other columns.'),
    ...readOptionsSchema.shape,
    notes: prose.optional(),
  })
  .refine(
    (settings) => (settings.file === undefined) !== (settings.items === undefined),
    'needs either a file or items',
  )
  .superRefine(refuseFileOptions)

export const forgeFileSchema = z
  .strictObject({
    $schema: z.string().optional(),
    project: text(250).trim().min(1).describe('Its slug, or organization/project. It is created if you may.'),
    agent: agent.optional().describe('Required, unless the matrix has agents.'),
    prompt: prompt.optional(),
    matrix: createMatrixSchema(agent, prompt).optional().describe('Runs every combination, as one benchmark.'),
    dataset,
    providers: z
      .array(z.strictObject(providerSchema.shape))
      .max(20)
      .optional()
      .describe('Changing one needs ADMIN. Anyone may name one that exists, or repeat it unchanged.'),
    preset: profileVersionSchema.shape.preset,
    judge: profileVersionSchema.shape.judge,
    metrics: profileVersionSchema.shape.metrics
      .optional()
      .describe('Default: NON_EMPTY and EXACT_MATCH. An item with no expected value is then unscored.'),
    passThreshold: profileVersionSchema.shape.passThreshold,
    simulator: profileVersionSchema.shape.simulator,
    trials: z
      .union([trials.unwrap(), z.literal('auto')], 'must be a whole number from 1 to 100, or auto')
      .default(1)
      .describe('How many times each item is run. With auto, as often as it takes to settle the verdict.'),
    ...jobSettings,
  })
  .refine((settings) => settings.maxTrials === undefined || settings.trials === 'auto', {
    path: ['maxTrials'],
    error: 'needs trials: auto',
  })
  .refine(({ metrics, preset, passThreshold }) => metrics || preset || passThreshold === undefined, {
    path: ['passThreshold'],
    error: 'needs metrics',
  })
  .refine((settings) => settings.agent !== undefined || settings.matrix?.agents, {
    path: ['agent'],
    error: 'is required',
    // Beside the file's other faults.
    when: ({ value }) => typeof value === 'object' && value !== null && !Array.isArray(value),
  })
  .superRefine(({ matrix, ...settings }, ctx) => {
    for (const key of ['agent', 'prompt'] as const) {
      const message = `would not be run beside matrix.${key}s. Move it into that list, or remove it`
      if (settings[key] && matrix?.[`${key}s`]) ctx.addIssue({ code: 'custom', path: [key], message })
    }
    // A runner finds an agent's headers by its name and URL, since no version holds them.
    matrix?.agents?.forEach((later, index, all) => {
      const first = all.find((each) => each.runOn === 'CLIENT' && each.name === later.name && each.url === later.url)
      if (!first || later.runOn !== 'CLIENT' || formatCredentials(first) === formatCredentials(later)) return
      const message = 'has other headers or auth than an earlier agent of the same name and URL. Give it another name'
      ctx.addIssue({ code: 'custom', path: ['matrix', 'agents', index], message })
    })
  })

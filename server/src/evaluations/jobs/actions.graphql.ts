import { jobOptionsSchema } from '@broks-forge/sdk/schema/job'
import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import type { InputFieldBuilder } from '@pothos/core'
import { PROJECT_REFERENCE } from '../../access/organizations/projects.graphql.ts'
import { AgentVersionInput, readAgentVersion } from '../../agents/agents.graphql.ts'
import { DatasetVersionInput, readDatasetVersion } from '../../imports/imports.graphql.ts'
import { ProfileVersionInput, readProfileVersion } from '../../metrics/profiles.graphql.ts'
import { builder, type SchemaTypes } from '../../platform/graphql/builder.ts'
import { PromptVersionInput } from '../../prompts/prompts.graphql.ts'
import { ProviderInput, readProviderInput } from '../../providers/providers.graphql.ts'
import { Artifact, PREVIOUS_VERSIONS } from '../../versions/interfaces.graphql.ts'
import { evaluate } from '../start/evaluate.ts'
import { startEvaluation, type StartedJob } from '../start/start.ts'
import { GateInput } from './gate-rules.graphql.ts'
import { EvaluationJob } from './jobs.graphql.ts'
import { cancelEvaluation, resumeEvaluation } from './jobs.ts'
import { promoteEvaluation } from './promotion.ts'
import { deleteAndStopJobs } from './deleted-artifacts.ts'
import { PartInput } from './part.graphql.ts'

export function jobOptionFields(t: InputFieldBuilder<SchemaTypes, 'InputObject'>) {
  const defaults = jobOptionsSchema.parse({})
  const whole = (key: 'concurrency' | 'trials' | 'retries' | 'timeoutMs') =>
    t.int({ defaultValue: defaults[key], description: jobOptionsSchema.shape[key].description })
  return {
    concurrency: whole('concurrency'),
    trials: whole('trials'),
    autoTrials: t.boolean({ description: jobOptionsSchema.shape.autoTrials.description }),
    maxTrials: t.int({ description: jobOptionsSchema.shape.maxTrials.description }),
    retries: whole('retries'),
    timeoutMs: whole('timeoutMs'),
    spanWaitMs: t.int({ description: jobOptionsSchema.shape.spanWaitMs.description }),
    maxCostUsd: t.float({ description: jobOptionsSchema.shape.maxCostUsd.description }),
    model: t.string({ description: "Overrides the agent version's model." }),
    reuse: t.id({
      description:
        "A job's id, or `last`. Its answers are taken where the request would be the same, and its grades where the metric and all that it read are too.",
    }),
    slices: t.stringList({ description: jobOptionsSchema.shape.slices.description }),
    gate: t.field({ type: GateInput }),
    part: t.field({ type: PartInput }),
    idempotencyKey: t.string({ description: 'The same key with the same inputs gives the job that it first started.' }),
  }
}

export const parseJobOptionsInput = (input: Partial<Record<'gate' | 'part', object | null | undefined>>) =>
  withoutNulls({ ...input, gate: input.gate && withoutNulls(input.gate), part: input.part && withoutNulls(input.part) })

export const StartEvaluationInput = builder.inputType('StartEvaluationInput', {
  description: 'A job over versions that exist.',
  fields: (t) => ({
    agentVersionId: t.id({ required: true }),
    datasetVersionId: t.id({ required: true }),
    promptVersionId: t.id(),
    profileVersionId: t.id({
      description: 'Without one: NON_EMPTY and EXACT_MATCH, which leaves an item with no expected value unscored.',
    }),
    ...jobOptionFields(t),
  }),
})

type VersionInput =
  | typeof AgentVersionInput
  | typeof DatasetVersionInput
  | typeof PromptVersionInput
  | typeof ProfileVersionInput

const createNamedInput = <Version extends VersionInput>(version: Version) =>
  builder.inputRef<{ name: string; version: Version['$inferInput'] }>(`Named${version.name}`).implement({
    description: 'An artifact by its name, and the version of it to run. Each is made if it does not exist.',
    fields: (t) =>
      ({ name: t.string({ required: true }), version: t.field({ type: version, required: true }) }) as never,
  })

export const NamedProfile = createNamedInput(ProfileVersionInput)
export const NamedDataset = createNamedInput(DatasetVersionInput)

export const NamedAgent = createNamedInput(AgentVersionInput)
export const NamedPrompt = createNamedInput(PromptVersionInput)

/** All of a `forge.yaml` but its agent and prompt. */
export const evaluateFields = (t: InputFieldBuilder<SchemaTypes, 'InputObject'>) => ({
  project: t.id({ required: true, description: `${PROJECT_REFERENCE} It is created if the caller may.` }),
  dataset: t.field({ type: NamedDataset, required: true }),
  profile: t.field({ type: NamedProfile }),
  providers: t.field({
    type: [ProviderInput],
    description: 'Making or changing one needs ADMIN. Anyone may repeat one unchanged.',
  }),
  ...jobOptionFields(t),
})

export const EvaluateInput = builder.inputType('EvaluateInput', {
  description: 'A job with everything that it needs, as a `forge.yaml` describes it.',
  fields: (t) => ({
    agent: t.field({ type: NamedAgent, required: true }),
    prompt: t.field({ type: NamedPrompt }),
    ...evaluateFields(t),
  }),
})

type GradingInput = Pick<typeof EvaluateInput.$inferInput, 'profile' | 'providers'>

export const parseGradingInput = ({ profile, providers }: GradingInput) =>
  withoutNulls({
    providers: providers?.map(readProviderInput),
    profile: profile && { ...profile, version: readProfileVersion(profile.version) },
  })

export const readNamedAgent = (agent: typeof NamedAgent.$inferInput) => ({
  ...agent,
  version: readAgentVersion(agent.version),
})

export const readNamedPrompt = (prompt: typeof NamedPrompt.$inferInput) => ({
  ...prompt,
  version: withoutNulls(prompt.version),
})

export function parseEvaluateFields(input: Omit<typeof EvaluateInput.$inferInput, 'agent' | 'prompt'>) {
  const { dataset, profile, providers, ...options } = input
  return {
    ...parseJobOptionsInput(options),
    dataset: { ...dataset, version: readDatasetVersion(dataset.version) },
    ...parseGradingInput({ profile, providers }),
  }
}

export const parseEvaluateInput = ({ agent, prompt, ...rest }: typeof EvaluateInput.$inferInput) =>
  withoutNulls({
    ...parseEvaluateFields(rest),
    agent: readNamedAgent(agent),
    prompt: prompt && readNamedPrompt(prompt),
  })

builder.objectField(EvaluationJob, 'replacedSecrets', (t) =>
  t.stringList({
    description:
      'In the reply to the mutation that started it: the secrets of its versions that got a new value. Otherwise empty.',
    resolve: (job: StartedJob) => job.replacedSecrets ?? [],
  }),
)

builder.mutationFields((t) => {
  const id = t.arg.id({ required: true })
  return {
    startEvaluation: t.field({
      type: EvaluationJob,
      description: 'Starts a job. A mistake that can be known beforehand is refused before the first call.',
      args: { input: t.arg({ type: StartEvaluationInput, required: true }) },
      resolve: (_root, { input }, ctx) => startEvaluation(ctx, parseJobOptionsInput(input)),
    }),
    evaluate: t.field({
      type: EvaluationJob,
      description:
        'Brings a project in line with the input and starts a job. If anything is refused, nothing is stored.',
      args: { input: t.arg({ type: EvaluateInput, required: true }) },
      resolve: (_root, { input }, ctx) => evaluate(ctx, parseEvaluateInput(input)),
    }),
    cancelEvaluation: t.field({
      type: EvaluationJob,
      description: 'Aborts calls in flight within a second. A job that has already ended stays as it is.',
      args: { id },
      resolve: (_root, args, ctx) => cancelEvaluation(ctx, args.id),
    }),
    resumeEvaluation: t.field({
      type: EvaluationJob,
      description:
        'Continues a FAILED or CANCELLED job, with the secrets that its versions have now. If none of its calls had succeeded, they are all made again.',
      args: { id, maxCostUsd: t.arg.float({ description: 'A new limit on the whole job.' }) },
      resolve: (_root, args, ctx) => resumeEvaluation(ctx, args.id, withoutNulls(args)),
    }),
    deleteArtifact: t.field({
      type: Artifact,
      description:
        'Frees its name. It stops the jobs of an agent, and of a profile with a judge or a scorer. The jobs that pinned it stay whole. If none did, it is unreadable at once, and erased after 30 days. Needs ADMIN.',
      args: { id },
      resolve: (_root, args, ctx) => deleteAndStopJobs(ctx, args.id),
    }),
    promoteEvaluation: t.field({
      type: EvaluationJob,
      description:
        'Makes live the agent version, model and prompt version that a completed job ran, with the job as their baseline.',
      args: { id, reason: t.arg.string(), previousVersionIds: t.arg.idList({ description: PREVIOUS_VERSIONS }) },
      resolve: (_root, args, ctx) => promoteEvaluation(ctx, args.id, args),
    }),
  }
})

// `matrix` in `forge.yaml`, whose parts the API takes too.
import * as z from 'zod'
import { formatCount } from '../format.ts'
import { name, text } from './validation.ts'

export const MAX_BENCHMARK_JOBS = 50

const modelName = text(200).trim().min(1)

export const matrixModelSchema = z.strictObject({
  model: modelName,
  provider: text(200).trim().min(1).optional().describe("In place of the agent's own provider."),
})

/** Says so if the lists have too many combinations. A list that is empty or left out adds none. */
export function explainTooManyJobs(lists: (unknown[] | undefined)[]) {
  const size = lists.reduce((product, list) => product * (list?.length || 1), 1)
  return size > MAX_BENCHMARK_JOBS
    ? `${formatCount(size)} jobs, and a benchmark may have at most ${MAX_BENCHMARK_JOBS}`
    : undefined
}

const createListSchema = <Entry extends z.ZodType>(entry: Entry) => z.array(entry).min(1).optional()

export const createMatrixSchema = <Agent extends z.ZodType, Prompt extends z.ZodType>(agent: Agent, prompt: Prompt) =>
  z
    .strictObject({
      name: name.optional().describe("The benchmark's. By default, the dataset's name and what varies."),
      rankBy: z.enum(['PASS_RATE', 'SCORE', 'COST', 'LATENCY', 'TOKENS']).optional().describe('Default: PASS_RATE.'),
      agents: createListSchema(agent).describe('In place of `agent`.'),
      prompts: createListSchema(prompt).describe('In place of `prompt`.'),
      models: createListSchema(
        z.union([modelName, matrixModelSchema], { error: "must be a model's name, or { provider, model }" }),
      ).describe("Each takes the place of the agent's own."),
    })
    .superRefine(({ agents, prompts, models }, ctx) => {
      if (!agents && !prompts && !models) ctx.addIssue('needs models, prompts or agents')
      const excess = explainTooManyJobs([agents, prompts, models])
      if (excess) ctx.addIssue(`makes ${excess}`)
    })

// A drop as a job's summary stores it.
import * as z from 'zod'

const parts = z.array(z.enum(['AGENT', 'MODEL', 'PROMPT', 'DATASET', 'PROFILE']))

export const dropSchema = z.object({
  /** The last job before the fall, and the first after it, which may be this one. */
  goodId: z.string(),
  sinceId: z.string(),
  /** What differed between those two, of what could have caused it. */
  changed: parts,
  /** What differed too, and is not blamed, because the good versions have since done as badly. */
  cleared: parts.optional(),
  /** The good versions have since done well again, so no later job clears the versions. */
  isConfirmed: z.boolean().optional(),
  /** False where only slices fell, and the whole did not fall significantly. */
  isOverall: z.boolean(),
  /** The versions of the good job had been active. */
  wasLive: z.boolean(),
  /** The shares of right answers in the good job and in this one. A call that errored is no answer. */
  before: z.number(),
  after: z.number(),
  regressed: z.number(),
  slices: z.array(z.object({ column: z.string(), value: z.string(), items: z.number(), regressed: z.number() })),
  /** This job left out the items that fell, so the figures are those of the last one that ran them. */
  isUnchecked: z.boolean().optional(),
})

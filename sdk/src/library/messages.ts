// What the SDK asks of the process that it forks, and what that answers. Calls to functions share their channel.
import type { ApiEndpoint } from '../client/http.ts'
import type { ErrorCode } from '../errors.ts'

/** The commands that go on from a job. */
export const JOB_COMMANDS = ['resume', 'retry', 'rescore', 'topUp'] as const

export interface EvaluateRequest {
  /** JSON text of a `forge.yaml` without its items. A function's name stands for it as a `module`. */
  settings: string
  /** JSON text of `dataset.items`. */
  items: string | undefined
  /** Each function's hash, by its name. */
  hashes: Record<string, string>
  from: { command: (typeof JOB_COMMANDS)[number]; id: string } | undefined
  reuse: string | undefined
  regrade: boolean
  /** JSON text of `where`, `onlyFailed` and `limit`. */
  part: string
  dryRun: boolean
  files: { junit?: string | undefined; markdown?: string | undefined }
}

/** By the command that the process is started with. */
export interface SdkReplies {
  /** `json` is what `--json` prints, and `findings` what a person reads of it. */
  evaluate: { json: string; findings: string }
  /** A temporary server lasts as long as the process. */
  connect: ApiEndpoint & { isTemporary: boolean }
}

export interface ProgramMessage<Reply = SdkReplies[keyof SdkReplies]> {
  reply?: Reply
  failure?: { code: ErrorCode; message: string }
}

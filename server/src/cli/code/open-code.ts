// Users' modules and commands, as the runner calls them.
import type { CodeRole, LocalCode } from '@broks-forge/sdk/code/local-code'
import { badInput, errorMessage, systemErrorCode } from '@broks-forge/sdk/errors'
import { openCommand } from './command.ts'
import { openModule } from './module.ts'

export type CodeOptions = {
  role: CodeRole
  /** The folder of the forge.yaml. Paths are relative to it, and the code runs in it. */
  folder: string
  concurrency: number
} & ({ module: string } | { command: string[]; writtenCommand?: string[] | undefined })

/** It only resolves and hashes. What is wrong with the code, even that it is missing, is thrown by `start`. */
export async function openCode(options: CodeOptions): Promise<LocalCode> {
  try {
    return await ('module' in options ? openModule(options) : openCommand(options))
  } catch (error) {
    throw systemErrorCode(error) ? badInput(`The code cannot be read: ${errorMessage(error)}`) : error
  }
}

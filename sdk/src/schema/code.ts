// How agents and metrics name the user's code. The server stores these names, and never runs what they name.
import * as z from 'zod'
import { text } from './validation.ts'

export const codeModule = text(4000).trim().min(1)

export const codeHash = z.string().regex(/^[\da-f]{64}$/, 'must be a SHA-256 in hex')

/** The export's name, or for a default export the file's. */
export const nameModule = (module: string) => /#(.+)$/.exec(module)?.[1] ?? module.replace(/^.*[/\\]|\.\w+$/g, '')

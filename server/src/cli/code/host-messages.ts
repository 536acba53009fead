// A host is a process that loads one file and serves functions of it. It reads lines of JSON from descriptor 3 and writes them
// to 4, so that the standard streams are the code's own.
import type { Readable } from 'node:stream'
import type { CodeRole } from '@broks-forge/sdk/code/local-code'

/** Its one argument. */
export interface HostOptions {
  role: CodeRole
  folder: string
  file: string
  /** The file as the user named it. */
  written: string
  /** Null for the default export. A call names its function by its place here. Python's host takes only one. */
  names: (string | null)[]
  tsconfig?: string
  esModules: string[]
  /** The file with its imports, compiled. */
  bundle?: string
}

/** What a host says besides the messages about calls. */
export interface HostNotice {
  isReady?: true
  loadError?: string
  /** It is exiting because one call's code told it to, and that call has its answer. */
  isExitExplained?: true
}

/** `readline` would also split at U+2028, which JSON leaves as it is. */
export function readLines(stream: Readable, receive: (line: string) => void) {
  let partial = ''
  stream.setEncoding('utf8').on('data', (text: string) => {
    const lines = text.split('\n')
    lines[0] = partial + lines[0]
    partial = lines.pop() ?? ''
    lines.forEach(receive)
  })
}

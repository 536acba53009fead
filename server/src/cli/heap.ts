// V8 sizes its heap by the machine's memory, which on a large machine would double a worker's memory use.
import v8 from 'node:v8'

const YOUNG_OBJECTS = '--max-semi-space-size'

/** For a command that keeps running. Call it before loading the server, since it may start the process again. */
export function limitHeap() {
  v8.setFlagsFromString('--heap-growing-percent=60')
  // Only a start-up flag shrinks Node 24's young generation from 128 MB to Node 20's 32. `execve` keeps the process id,
  // but would lose an IPC channel to the parent.
  const { execve, execPath, execArgv, argv, env, channel } = process as NodeJS.Process & {
    execve?(file: string, args: string[], environment: NodeJS.ProcessEnv): never
  }
  if (channel || `${execArgv} ${env.NODE_OPTIONS}`.includes(YOUNG_OBJECTS)) return
  execve?.(execPath, [execPath, `${YOUNG_OBJECTS}=16`, ...execArgv, ...argv.slice(1)], env)
}

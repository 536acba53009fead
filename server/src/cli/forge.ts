#!/usr/bin/env node
// The `forge` program. Each command's code is loaded only when it runs, which keeps the small ones quick.
import { readFileSync } from 'node:fs'
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander'
import { ForgeError } from '../platform/errors.ts'
import { packageFile } from '../platform/package-root.ts'
import { DEFAULT_PORT } from '../platform/port.ts'
import { EXIT, note } from './terminal.ts'

const numberIn =
  (min: number, max: number, { whole = false } = {}) =>
  (text: string) => {
    const value = text.trim() === '' ? Number.NaN : Number(text)
    if (value >= min && value <= max && (!whole || Number.isInteger(value))) return value
    throw new InvalidArgumentError(`It must be a ${whole ? 'whole ' : ''}number from ${min} to ${max}.`)
  }

let exitCode = EXIT.PASS

const run =
  <Args extends unknown[]>(load: () => Promise<(...args: Args) => unknown>) =>
  async (...args: Args) => {
    const result = await (await load())(...args)
    if (typeof result === 'number') exitCode = result
  }

const { version } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as { version: string }

const program = new Command('forge')
  .description("Brok's Forge: evaluate AI agents, and know whether a change is really better.")
  .version(version)
  .exitOverride()
  .addHelpText('after', '\nExit codes: 0 passed, 1 failed the gate, 2 bad usage, file or connection, 3 undecided.')

program
  .command('init')
  .description('write a commented forge.yaml and a sample dataset')
  .action(run(async () => (await import('./commands/init.ts')).initCommand))

program
  .command('demo')
  .description('fill a project with a history, by really running the example agent')
  .option('--project <slug>', 'it must be new or empty', 'demo')
  .action(run(async () => (await import('./commands/demo.ts')).demoCommand))

program
  .command('eval')
  .description('bring the project in line with a forge.yaml, run a job and print the verdict')
  .argument('[file]', 'forge.yaml by default')
  .option('--json', 'print the job as JSON')
  .action(run(async () => (await import('./commands/eval.ts')).evalCommand))

program
  .command('resume')
  .description('continue a stopped job, or follow a running one, and print the verdict')
  .argument('<job>')
  .option('--max-cost-usd <amount>', "a new limit on the whole job's cost", numberIn(0, 1e9))
  .option('--json', 'print the job as JSON')
  .action(run(async () => (await import('./commands/jobs.ts')).resumeCommand))

program
  .command('retry')
  .description('make a new job from a completed one, calling the agent again only where a run errored')
  .argument('<job>')
  .option('--json', 'print the job as JSON')
  .action(run(async () => (await import('./commands/derive.ts')).retryCommand))

program
  .command('rescore')
  .description("make a new job that grades a completed one's stored outputs, without calling the agent")
  .argument('<job>')
  .argument('[file]', "a forge.yaml whose metrics and gate to use; the job's own by default")
  .option('--json', 'print the job as JSON')
  .action(run(async () => (await import('./commands/derive.ts')).rescoreCommand))

program
  .command('cancel')
  .description('cancel a job')
  .argument('<job>')
  .action(run(async () => (await import('./commands/jobs.ts')).cancelCommand))

program
  .command('export')
  .description('print every run of a job, or every item of a dataset version')
  .argument('<id>', 'evaluation:… or dataset-version:…')
  .addOption(new Option('--format <format>', 'csv is for datasets').choices(['jsonl', 'csv']).default('jsonl'))
  .action(run(async () => (await import('./commands/jobs.ts')).exportCommand))

program
  .command('promote')
  .description('make a version active; given a job, the agent and prompt versions that it pinned')
  .argument('<id>')
  .option('--reason <text>', 'kept in the pointer log')
  .action(run(async () => (await import('./commands/promote.ts')).promoteCommand))

program
  .command('query')
  .description('run any GraphQL operation and print the response')
  .argument('<document>')
  .option('--variables <json>')
  .action(run(async () => (await import('./commands/query.ts')).queryCommand))

program
  .command('key')
  .description('manage API keys')
  .command('create')
  .description('print a new API key')
  .requiredOption('--project <slug>')
  .addOption(new Option('--role <role>').choices(['VIEWER', 'MEMBER', 'ADMIN', 'OWNER']).default('MEMBER'))
  .option('--name <name>')
  .option('--expires-in-days <days>', 'never by default', numberIn(0.001, 36_500))
  .action(run(async () => (await import('./commands/key.ts')).createKeyCommand))

program
  .command('serve')
  .description('serve the web app, the API and its playground, with a worker')
  .option('--port <port>', 'the port', numberIn(0, 65_535, { whole: true }), DEFAULT_PORT)
  .option('--host <host>', 'the address to listen on', '127.0.0.1')
  .option('--no-worker', 'leave the jobs to `forge worker`')
  .action(run(async () => (await import('./commands/serve.ts')).serveCommand))

program
  .command('worker')
  .description('run a worker alone')
  .action(run(async () => (await import('./commands/serve.ts')).workerCommand))

program
  .command('reset-link')
  .description("print a link that sets a new password for someone; run it with the server's settings")
  .argument('<email>')
  .action(run(async () => (await import('./commands/operator.ts')).resetLinkCommand))

program
  .command('rotate-key')
  .description("encrypt every stored secret with a new key; run it with the server's settings")
  .action(run(async () => (await import('./commands/operator.ts')).rotateKeyCommand))

function explain(error: unknown) {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.PASS : EXIT.ERROR
  note(`error: ${error instanceof ForgeError ? error.message : error instanceof Error ? error.stack : error}`)
  return EXIT.ERROR
}

// Node's own exit code for a crash is 1, which a CI job would read as a failed gate.
process.on('uncaughtException', (error) => process.exit(explain(error)))
process.stdout.on('error', () => {})

await program.parseAsync().catch((error: unknown) => (exitCode = explain(error)))
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))))
process.exit(exitCode)

// The `forge` program. Each command's code is loaded only when it runs, which keeps the small ones quick.
import { ForgeError } from '@broks-forge/sdk/errors'
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander'
import { forgeVersion } from '../platform/package-root.ts'
import { DEFAULT_PORT } from '../platform/port.ts'
import { EXIT, printNote } from './output/terminal.ts'

const numberParser =
  (min: number, max: number, { whole = false } = {}) =>
  (text: string) => {
    const value = text.trim() === '' ? Number.NaN : Number(text)
    if (value >= min && value <= max && (!whole || Number.isInteger(value))) return value
    throw new InvalidArgumentError(`It must be a ${whole ? 'whole ' : ''}number from ${min} to ${max}.`)
  }

/** A column that is named again takes any of its values. */
function addWhere(text: string, earlier: Record<string, string[]> = {}) {
  const [, column, value] = /^([^=]*[^=\s])\s*=(.*)$/s.exec(text) ?? []
  if (column === undefined || value === undefined)
    throw new InvalidArgumentError('It must be a column, = and a value, such as category=safety.')
  return { ...earlier, [column]: [...((Object.hasOwn(earlier, column) && earlier[column]) || []), value] }
}

let exitCode = EXIT.PASS

const run =
  <Args extends unknown[]>(load: () => Promise<(...args: Args) => unknown>) =>
  async (...args: Args) => {
    const result = await (await load())(...args)
    if (typeof result === 'number') exitCode = result
  }

const program = new Command('forge')
  .description("Brok's Forge: evaluate AI agents, and know whether a change is really better.")
  .version(forgeVersion())
  .exitOverride()
  .addHelpText('after', '\nExit codes: 0 passed, 1 failed the gate, 2 bad usage, file or connection, 3 undecided.')

/** A command that waits for a job and reports it. */
const jobCommand = (name: string) =>
  program
    .command(name)
    .option('--json', 'print the job as JSON')
    .option('--junit <file>', 'also write JUnit XML')
    .option('--markdown <file>', 'also write a summary for a pull request')

const CODE_FILE = 'for a job that runs your code: the file that names it; forge.yaml by default'
const SAME_BUILD = "confirm that the agent's URL serves the job's build, though a later job has called it"
const STRICT = 'pass only if a drop as large as the margin is ruled out'

program
  .command('init')
  .description('write a commented forge.yaml, for the example agent or for your own')
  .option('--url <url>', "your agent's, with --dataset")
  .option('--dataset <file>', 'your cases: CSV, XLSX, JSON Lines and others')
  .action(run(async () => (await import('./commands/init.ts')).initCommand))

program
  .command('import')
  .description('write a forge.yaml, cases and scorers from a promptfoo config; exit 3 if anything is left over')
  .argument('<file>', 'the config, or a file of its tests')
  .option('--out <folder>', 'where to write them; this folder by default')
  .option('--url <url>', "your agent's, in place of the config's providers")
  .action(run(async () => (await import('./commands/import.ts')).importCommand))

program
  .command('demo')
  .description('fill a project with a history, by really running the example agent')
  .option('--project <slug>', 'it must be new or empty', 'demo')
  .action(run(async () => (await import('./commands/demo.ts')).demoCommand))

jobCommand('eval')
  .description('bring the project in line with a forge.yaml, run a job or a matrix, and print the verdict')
  .argument('[file]', 'forge.yaml by default')
  .option('--baseline <baseline>', "what to compare with: active, a job's id, or its export as a JSON file")
  .option('--allow-missing-baseline', 'let the floor decide if there is no baseline yet')
  .option(
    '--where <column=value>',
    'run only the items with this value; repeat it for more columns or values',
    addWhere,
  )
  .option('--only-failed <job>', 'run only the items that failed or errored in that job, or in the "last"')
  .option('--limit <items>', 'run only the first so many items', numberParser(1, 1e9, { whole: true }))
  .option('--dry-run', 'print the calls that it would make and their likely cost; store and call nothing')
  .option('--reuse <job>', "take unchanged answers and grades from that job, or from the last one with 'last'")
  .option('--fail-fast', 'stop as soon as a regression is shown')
  .option('--strict', STRICT)
  .action(run(async () => (await import('./commands/eval.ts')).evalCommand))

program
  .command('compare')
  .description('compare two jobs item by item, and exit as a gate would')
  .argument('<baseline>')
  .argument('<candidate>')
  .option('--json', 'print the comparison as JSON')
  .option('--strict', STRICT)
  .option('--margin <share>', 'the drop that matters; 0.05 by default', numberParser(0, 1))
  .option(
    '--max-regressed <items>',
    'fail if more items go from passing to failing',
    numberParser(0, 1e9, { whole: true }),
  )
  .option('--latency-tolerance <share>', 'fail if latency is significantly worse by more', numberParser(0, 1e9))
  .option('--cost-tolerance <share>', 'the same for cost', numberParser(0, 1e9))
  .option('--tokens-tolerance <share>', 'the same for tokens', numberParser(0, 1e9))
  .action(run(async () => (await import('./commands/compare.ts')).compareCommand))

jobCommand('resume')
  .description('continue a job if it has stopped, wait for it, and print the verdict')
  .argument('<job>', "or a matrix's benchmark:…")
  .argument('[file]', CODE_FILE)
  .option('--max-cost-usd <amount>', 'a new limit on the cost of the whole job or matrix', numberParser(0, 1e9))
  .action(run(async () => (await import('./commands/jobs.ts')).resumeCommand))

jobCommand('retry')
  .description('make a new job from a completed one, calling the agent again only where a run errored')
  .argument('<job>')
  .argument('[file]', CODE_FILE)
  .action(run(async () => (await import('./commands/derive.ts')).retryCommand))

jobCommand('rescore')
  .description("make a new job that grades a completed one's stored outputs, without calling the agent")
  .argument('<job>')
  .argument('[file]', "a forge.yaml whose metrics, expected values and gate to use; the job's own by default")
  .option('--regrade', 'ask every judge and scorer again, even where its metric is unchanged')
  .action(run(async () => (await import('./commands/derive.ts')).rescoreCommand))

jobCommand('top-up')
  .description("run a completed job's build again, until their trials add up to a sound baseline")
  .argument('<job>')
  .argument('[file]', CODE_FILE)
  .option('--same-build', SAME_BUILD)
  .action(run(async () => (await import('./commands/derive.ts')).topUpCommand))

program
  .command('cancel')
  .description('cancel a job')
  .argument('<job>', "or a matrix's benchmark:…")
  .action(run(async () => (await import('./commands/jobs.ts')).cancelCommand))

program
  .command('export')
  .description('print a job with every run, a benchmark, a regression check or a dataset version')
  .argument('<id>', 'evaluation:…, benchmark:…, regression-check:… or dataset-version:…')
  .addOption(
    new Option(
      '--format <format>',
      "jsonl by default, or json where there is none. A job's json serves as a baseline",
    ).choices(['jsonl', 'json', 'csv', 'yaml', 'html', 'junit', 'markdown']),
  )
  .option(
    '--slice <column>',
    "give a job's pass rate by this column, in place of its slices. May be repeated",
    (column, earlier: string[] = []) => [...earlier, column],
  )
  .action(run(async () => (await import('./commands/jobs.ts')).exportCommand))

program
  .command('promote')
  .description('make a version active; given a job, the agent and prompt versions that it pinned')
  .argument('<id>', 'a version, a job, or a benchmark that has a winner')
  .argument('[file]', `with --top-up, ${CODE_FILE}`)
  .option('--reason <text>', 'kept in the pointer log')
  .option('--top-up', 'then top the job up, if it has too few trials for a baseline')
  .option('--same-build', SAME_BUILD)
  .action(run(async () => (await import('./commands/promote.ts')).promoteCommand))

program
  .command('erase')
  .description('destroy a dataset, job, agent, project or organization for good; without --yes, say what would go')
  .argument('<id>', 'dataset:…, evaluation:…, agent:…, prompt:…, project:… or org:…')
  .option('--yes', 'erase it, and wait until nothing is left')
  .action(run(async () => (await import('./commands/erase.ts')).eraseCommand))

program
  .command('ask')
  .description('ask Brok a question, or for a brief, in plain English')
  .argument('<question...>')
  .requiredOption('--project <slug>')
  .option('--about <id>', 'what "it" stands for')
  .option('--json', 'print the answer as JSON')
  .action(run(async () => (await import('./commands/ask.ts')).askCommand))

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
  .option('--expires-in-days <days>', 'never by default', numberParser(0.001, 36_500))
  .action(run(async () => (await import('./commands/key.ts')).createKeyCommand))

async function loadServer() {
  const { limitHeap } = await import('./heap.ts')
  limitHeap()
  return import('./commands/serve.ts')
}

program
  .command('serve')
  .description('serve the web app, the API and its playground, with a worker')
  .option('--port <port>', 'the port', numberParser(0, 65_535, { whole: true }), DEFAULT_PORT)
  .option('--host <host>', 'the address to listen on', '127.0.0.1')
  .option('--no-worker', 'leave the jobs to `forge worker`')
  .action(run(async () => (await loadServer()).serveCommand))

program
  .command('worker')
  .description('run a worker alone')
  .action(run(async () => (await loadServer()).workerCommand))

program
  .command('reset-link')
  .description("print a link that sets a new password for someone; run it with the server's settings")
  .argument('<email>')
  .action(run(async () => (await import('./commands/operator.ts')).resetLinkCommand))

program
  .command('rotate-key')
  .description("encrypt every stored secret with a new key; run it with the server's settings")
  .action(run(async () => (await import('./commands/operator.ts')).rotateKeyCommand))

program
  .command('backup')
  .description("write everything to one file, even while Forge runs; run it with the server's settings")
  .argument('[file]', 'a dated name by default, or - for standard output')
  .option('--key-file <file>', 'where to write the key to the secrets; FILE.key in embedded mode')
  .action(run(async () => (await import('./commands/operator.ts')).backupCommand))

program
  .command('restore')
  .description("load a backup into an empty install; run it with that server's settings")
  .argument('<file>', 'or - for standard input')
  .option('--key-file <file>', "the key to the backup's secrets; FILE.key if it is there")
  .option('--allow-missing-key', 'go on without that key; the secrets must then be entered again')
  .action(run(async () => (await import('./commands/operator.ts')).restoreCommand))

function reportError(error: unknown) {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.PASS : EXIT.ERROR
  printNote(`error: ${error instanceof ForgeError ? error.message : error instanceof Error ? error.stack : error}`)
  return EXIT.ERROR
}

// Node's own exit code for a crash is 1, which a CI job would read as a failed gate.
process.on('uncaughtException', (error) => process.exit(reportError(error)))
process.stdout.on('error', () => {})

async function main() {
  await program.parseAsync().catch((error: unknown) => (exitCode = reportError(error)))
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
  )
  process.exit(exitCode)
}

void main()

// Reads a `forge.yaml` and the files that it names, and converts them to the API's `EvaluateInput`.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { badInput, systemErrorCode, errorMessage } from '@broks-forge/sdk/errors'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import type { MetricInput } from '@broks-forge/sdk/schema/metric'
import { fileTooLargeError, MAX_FILE_BYTES } from '../../datasets/limits.ts'
import { Runner, type RunnerOptions } from '../runner/runner.ts'
import { prepareDatasetUpload } from './dataset-upload.ts'
import { parseForgeFile } from './parse.ts'
import { parsePromptFile } from './prompt-file.ts'

const DEFAULT_FILE_NAMES = ['forge.yaml', 'forge.yml', 'forge.json']
const MAX_TEXT_BYTES = 2_000_000

function readFileSize(file: string, what: string, advice = '') {
  let stats: fs.Stats
  try {
    fs.accessSync(file, fs.constants.R_OK)
    stats = fs.statSync(file)
  } catch (error) {
    throw badInput(
      systemErrorCode(error) === 'ENOENT'
        ? `The ${what} ${file} does not exist.${advice}`
        : `Cannot read the ${what}: ${errorMessage(error)}`,
    )
  }
  if (stats.isDirectory()) throw badInput(`The ${what} ${file} is a folder.`)
  return stats.size
}

export function requireUploadable(file: string, what: string, advice?: string) {
  if (readFileSize(file, what, advice) > MAX_FILE_BYTES) throw fileTooLargeError()
}

function readText(file: string, what: string) {
  if (readFileSize(file, what) > MAX_TEXT_BYTES)
    throw badInput(`The ${what} ${file} is over 2 MB. Is it the right file?`)
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(file)).replace(/\r\n?/g, '\n')
  } catch {
    throw badInput(`The ${what} ${file} is not UTF-8 text. Save it as UTF-8.`)
  }
}

const readGitCommit = (folder: string) =>
  promisify(execFile)('git', ['rev-parse', 'HEAD'], { cwd: folder }).then(
    ({ stdout }) => stdout.trim(),
    () => undefined,
  )

const listHeaders = (headers?: Record<string, string | null>) =>
  headers && Object.entries(headers).map(([name, value]) => ({ name, value }))

/** The API has a field of its own for a list of values. */
function toMetricInput(metric: MetricInput) {
  const value = 'value' in metric ? metric.value : undefined
  const [text, values] = Array.isArray(value) ? [undefined, value] : [value, undefined]
  return { ...metric, value: text, values, headers: listHeaders('headers' in metric ? metric.headers : undefined) }
}

/** `datasetPath` is the file that holds the items, which for inline ones is the `forge.yaml`. */
function locateDataset(
  { name, file, items, ...options }: ReturnType<typeof parseForgeFile>['dataset'],
  forgeFile: string,
  givenItems: string | undefined,
) {
  const datasetPath = file === undefined ? forgeFile : path.resolve(path.dirname(forgeFile), file)
  const version = items === undefined || givenItems ? options : { ...options, format: 'YAML' as const }
  return {
    datasetPath,
    exists: givenItems !== undefined || fs.existsSync(datasetPath),
    /** The function that it gives uploads the dataset, and gives it as the API takes it. */
    async prepare(project: string) {
      if (!givenItems) requireUploadable(datasetPath, 'dataset file')
      const text = givenItems ?? items
      const local = {
        folder: path.dirname(forgeFile),
        datasetPath,
        text,
        isList: Boolean(givenItems),
        options: version,
      }
      const upload = await prepareDatasetUpload(local, project)
      return async (client: ForgeClient) => ({ name, version: await upload(client) })
    },
  }
}

export function readSuite(given: SuiteSource): Suite {
  if (typeof given === 'object') return given
  const file = given ?? DEFAULT_FILE_NAMES.find((name) => fs.existsSync(name))
  if (!file) throw badInput('There is no forge.yaml here. `forge init` writes one to start from.')
  if (/\.(csv|tsv|jsonl|xlsx)$/i.test(file))
    throw badInput(
      `${file} is a dataset. Name it in a forge.yaml, which \`forge init --url URL --dataset FILE\` writes.`,
    )
  return { file, settings: parseForgeFile(readText(file, 'file'), file, process.env) }
}

/** Settings that are valid, with the file that their paths are relative to, which need not exist. */
export interface Suite extends Pick<RunnerOptions, 'functions'> {
  file: string
  settings: ReturnType<typeof parseForgeFile>
  /** JSON text of the SDK's inline items, in place of those in `settings`. */
  items?: string | undefined
}

/** The path of a `forge.yaml`, nothing for the one in this folder, or what the SDK was given. */
export type SuiteSource = string | undefined | Suite

/** Its runner has the suite's scorers, and no process yet. */
async function openSuite({ file, settings, items, functions }: Suite) {
  const { providers, preset, judge, metrics, passThreshold, simulator, ...rest } = settings
  const folder = path.dirname(file)
  const runner = new Runner({ file, concurrency: rest.concurrency, functions })
  const metricInputs = []
  for (const metric of metrics ?? []) metricInputs.push(toMetricInput(await runner.addMetric(metric)))
  const version = { preset, judge, metrics: metrics && metricInputs, passThreshold, simulator }
  const grading = {
    providers: providers?.map((provider) => ({ ...provider, headers: listHeaders(provider.headers) })),
    profile: (metrics ?? preset ?? simulator) && { name: rest.dataset.name, version },
  }
  return { folder, grading, runner, ...rest, dataset: locateDataset(rest.dataset, file, items) }
}

async function addAgents(runner: Runner, { agent, matrix }: Suite['settings']) {
  const added = []
  for (const each of matrix?.agents ?? (agent ? [agent] : [])) added.push(await runner.addAgent(each))
  return added
}

/** Only what runs on this machine, for a job that exists. */
export async function loadRunner(suite: Suite, callsAgent: boolean) {
  const { runner } = await openSuite(suite)
  if (callsAgent) await addAgents(runner, suite.settings)
  return runner
}

/** Only what decides how a stored output is graded. `uploadDataset` is null if its file does not exist. */
export async function loadGrading(given: string | Suite) {
  const suite = readSuite(given)
  const { folder, grading, runner, gate, slices, dataset, project } = await openSuite(suite)
  const { datasetPath, exists } = dataset
  if (!grading.profile && !exists)
    throw badInput(
      `${given === suite ? 'The call' : suite.file} has no metrics to grade with, and ${datasetPath} does not exist.`,
    )
  return {
    folder,
    grading,
    runner,
    gate,
    slices,
    datasetPath,
    uploadDataset: exists ? await dataset.prepare(project) : null,
  }
}

function toAgentInput(
  { name, version, headers, ...settings }: Awaited<ReturnType<typeof addAgents>>[number],
  gitCommit: string | undefined,
) {
  return {
    name,
    version: { ...settings, headers: listHeaders(headers), gitCommit, label: version ?? gitCommit?.slice(0, 12) },
  }
}

const toModelInput = (entry: string | { model: string; provider?: string }) =>
  typeof entry === 'string' ? { model: entry } : entry

function loadPromptInput(
  { name, file, template, messages, notes }: NonNullable<Suite['settings']['prompt']>,
  folder: string,
) {
  const wording = file
    ? parsePromptFile(readText(path.resolve(folder, file), 'prompt file'), file)
    : { template, messages }
  return { name, version: { ...wording, notes } }
}

/** Without a `matrix` there is one of `agents`, and at most one of `prompts`. `toInput` gives what they all share. */
export async function loadSuite(suite: Suite) {
  const { folder, grading, runner, $schema, agent, prompt, matrix, dataset, gate, trials, ...options } =
    await openSuite(suite)
  const agents = await addAgents(runner, suite.settings)

  const uploadDataset = await dataset.prepare(options.project)
  const gitCommit = await readGitCommit(folder)

  return {
    folder,
    gate,
    runner,
    agents: agents.map((each) => toAgentInput(each, gitCommit)),
    prompts: (matrix?.prompts ?? (prompt ? [prompt] : [])).map((each) => loadPromptInput(each, folder)),
    matrix: matrix && { name: matrix.name, rankBy: matrix.rankBy, models: matrix.models?.map(toModelInput) },
    toInput: async (client: ForgeClient) => ({
      ...options,
      ...(trials === 'auto' ? { autoTrials: true } : { trials }),
      dataset: await uploadDataset(client),
      ...grading,
    }),
  }
}

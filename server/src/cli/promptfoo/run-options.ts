// A config's settings beside its prompts, providers and tests.
import { formatList } from '@broks-forge/sdk/format'
import type { Provider } from './config/providers.ts'
import { configShape, listUnknownKeys, type Config } from './config/shapes.ts'
import type { Reading } from './config/reading.ts'
import type { Case } from './config/tests.ts'

/** Each changes which tests there are or how they are graded, so no case may pass without it. */
const DECISIVE = new Map([
  ['extensions', 'Extensions are not converted, and they may change any test.'],
  ['redteam', 'Red teaming is not converted.'],
])

const RENDERING = /^PROMPTFOO_(DISABLE_(TEMPLATING|VAR_|JSON_|CONVERSATION_|MULTIMEDIA_)|PROMPT_SEP|CSV_DELIMITER)/

const SELECTING = /^(filter|vars?$|tests$|prompt|providers$|assertions$|modelOutputs$|generateSuggestions$)/

/** Adds to `blockers` what bears on every case. */
export function convertRunOptions(
  config: Config,
  providers: Provider[],
  cases: Case[],
  { source, report }: Reading,
  blockers: string[],
) {
  const ignored: string[] = []
  for (const key of listUnknownKeys(configShape, config).filter((each) => config[each] != null)) {
    const [place, message] = [source.locate(config, key), DECISIVE.get(key)]
    if (message) report.leaveOver(place, message, JSON.stringify(config[key]) === '[]' ? [] : blockers)
    else if (key === 'derivedMetrics')
      report.leaveOver(place, 'Forge derives no figures from metrics. No verdict depends on these.')
    else if (key !== '$schema') ignored.push(key)
  }
  for (const name of Object.keys(config.env ?? {}).filter((each) => RENDERING.test(each)))
    report.leaveOver(source.locate(config.env ?? {}, name), `${name} is not converted.`, blockers)
  const options = { ...config.evaluateOptions, ...config.commandLineOptions }
  const { repeat, maxConcurrency, timeoutMs, delay, grader, ...others } = options
  for (const key of Object.keys(others)) {
    const place = source.locate(
      config,
      key in (config.commandLineOptions ?? {}) ? 'commandLineOptions' : 'evaluateOptions',
    )
    if (SELECTING.test(key)) report.leaveOver(place, `${key} is not converted.`, blockers)
    else ignored.push(key)
  }
  if (ignored.length > 0) report.note(`No verdict depends on ${formatList(ignored)}, which Forge has no use for.`)
  if (grader) for (const test of cases) test.options = { ...test.options, provider: grader }

  const isPaced = Boolean(delay) || providers.some((provider) => provider.delay)
  if (isPaced) report.note('Forge has no delay between calls. It makes one at a time, and waits when it is told to.')
  const isSerial = isPaced || cases.some((test) => test.options.runSerially)
  const counts = new Set(cases.map((test) => test.options.repeat ?? repeat ?? 1))
  const trials = Math.max(...counts)
  if (counts.size > 1) report.note(`Forge repeats every case alike, so each has ${trials} trials.`)
  return {
    concurrency: isSerial ? 1 : (maxConcurrency ?? undefined),
    trials: trials > 1 ? trials : undefined,
    timeoutMs: timeoutMs || undefined,
  }
}

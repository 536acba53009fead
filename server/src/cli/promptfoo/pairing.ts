// Which prompts and providers each test runs with. Forge runs every case with all of them.
import { formatList } from '@broks-forge/sdk/format'
import { isAllowed, type Prompt } from './config/prompts.ts'
import { parseProviders, type Provider } from './config/providers.ts'
import { listUnknownKeys, testOptionsShape } from './config/shapes.ts'
import type { Reading } from './config/reading.ts'
import type { Case } from './config/tests.ts'

const listAliases = ({ id, label }: Provider) => [id, label ?? id]

/** Where tests choose their prompts, each pair becomes a case that holds its own. */
export function pairWithPrompts(cases: Case[], prompts: Prompt[]) {
  const choose = (test: Case) => prompts.filter(({ aliases }) => isAllowed(test.prompts, aliases))
  const isWhole = cases.every((test) => choose(test).length === prompts.length)
  const pairs = isWhole
    ? []
    : cases.flatMap((test) => choose(test).map((prompt) => ({ ...test, prompt, blockers: [...test.blockers] })))
  return pairs.length > 0 ? { cases: pairs, prompts: prompts.slice(0, 1) } : { cases, prompts }
}

/** The simulated user's settings, if every test talks to it. */
export function findSimulatedUser(cases: Case[], { source }: Reading) {
  const settings = new Set(cases.map(({ provider }) => JSON.stringify(provider)))
  const [first] = cases
  if (settings.size > 1 || !JSON.stringify(first?.provider ?? '').includes('promptfoo:simulated-user')) return undefined
  const [user] = parseProviders(first?.provider, first?.place ?? '', source)
  return user?.config.initialMessages || cases.some(({ vars }) => vars.initialMessages) ? undefined : user
}

/** Leaves over what ties a test or a prompt to a provider. With `isReplaced`, that goes with the providers. */
export function reportProviderTies(
  { cases, prompts, providers }: { cases: Case[]; prompts: Prompt[]; providers: Provider[] },
  { report }: Reading,
  { isReplaced, isSimulated }: { isReplaced: boolean; isSimulated: boolean },
) {
  function leaveOver(place: string, what: string, blockers?: string[]) {
    if (!isReplaced) report.leaveOver(place, `Forge has no ${what}.`, blockers)
    else report.note(`The URL replaces the providers, so there is no ${what}.`)
  }
  for (const { place, prompts: filter } of providers)
    if (!prompts.every(({ aliases }) => isAllowed(filter, aliases))) leaveOver(place, 'choice of prompts by provider')
  for (const { place, config } of prompts)
    if (Object.keys(config).length > 0) leaveOver(place, "prompt's own config for the provider")
  for (const { place, options, blockers, provider, providers: filter, providerOutput } of cases) {
    if (!providers.every((each) => isAllowed(filter, listAliases(each))))
      leaveOver(place, 'choice of providers by test')
    const extra = listUnknownKeys(testOptionsShape, options)
    if (extra.length > 0) leaveOver(place, `test's own ${formatList(extra)} for the provider`, blockers)
    if (JSON.stringify(provider ?? '').includes('promptfoo:')) {
      if (!isSimulated)
        report.leaveOver(place, "Its provider is not converted. Forge's simulated user takes a `goal`.", blockers)
    } else if (provider) leaveOver(place, "test's own provider", blockers)
    if (providerOutput) report.note('A test with providerOutput is graded on that, though its agent is still called.')
  }
}

// A prompt's file is its text or, in YAML and JSON, a list of messages.
import { badInput } from '@broks-forge/sdk/errors'
import { getMember, tryParseJson } from '@broks-forge/sdk/json'
import { compilePrompt } from '@broks-forge/sdk/prompt'
import { promptMessagesSchema } from '@broks-forge/sdk/schema/prompt'
import { safeValidate } from '@broks-forge/sdk/schema/validation'
import { toDotPath } from 'zod/v4/core'
import { parseYaml } from '../../platform/yaml.ts'

export function parsePromptFile(text: string, file: string) {
  // An editor ends a file with a line break, which is no part of the prompt.
  const asText = { template: text.replace(/\n$/, '') }
  const isYaml = /\.ya?ml$/i.test(file) && /^(messages\s*:|\s*[-[][\s{"]*(role|content)"?\s*:)/m.test(text)
  const value = isYaml
    ? parseYaml(text, (line, message) => badInput(`${file}:${line}: ${message}`)).value
    : /\.json$/i.test(file)
      ? tryParseJson(text)
      : undefined
  const list = getMember(value, 'messages') ?? value
  if (!Array.isArray(list) || !(isYaml || list.some((entry) => getMember(entry, 'role')))) return asText
  // A JSON list is a template already, unless it has the conversation's place in quotes.
  if (!isYaml && compilePrompt(text).entries && list.every((entry) => typeof entry !== 'string')) return asText
  const result = safeValidate(promptMessagesSchema, list)
  if (result.success) return { messages: result.data }
  const problems = result.error.issues.map(
    ({ path, message }) => `${file}: ${toDotPath(['messages', ...path])} ${message}.`,
  )
  throw badInput(problems.slice(0, 10).join('\n'))
}

// What the Vercel AI SDK's `generateText` returns, or some of its fields. Its `toolCalls` and `usage` are the last step's.
import { getMember, jsonToText, type Json } from '@broks-forge/sdk/json'
import { readBlocks } from '../blocks.ts'
import {
  listOrEmpty,
  messageBreak,
  agentPausedError,
  stringOrNull,
  textPart,
  typeField,
  type ReplyFormat,
  type ReplyPart,
} from '../parsed-reply.ts'
import { callParts, UNSEEN_CALL } from '../tool-calls.ts'
import { resultPart, STEP_END } from '../tool-results.ts'
import { readUsage } from '../usage.ts'

const isStep = (step: Json) => getMember(step, 'finishReason') && getMember(step, 'usage')

/** The model makes all of a step's calls before it sees the result of any, unless its provider ran that tool. */
const isOwnResult = (block: Json) =>
  /^tool-(result|error)$/.test(typeField(block)) && !getMember(block, 'providerExecuted')

/** Before version 5, a step had no `content`. */
function readStepParts(step: Json) {
  const content = getMember(step, 'content')
  if (Array.isArray(content))
    return [
      ...readBlocks(content.filter((block) => !isOwnResult(block))),
      STEP_END,
      ...readBlocks(content.filter(isOwnResult)),
    ]
  const results = listOrEmpty(getMember(step, 'toolResults')).map((result) => resultPart(result))
  return [...textPart(getMember(step, 'text')), ...callParts(getMember(step, 'toolCalls')), STEP_END, ...results]
}

/** Without `steps`, only a total above the last step's shows that there were others. */
function hidesSteps(result: Json) {
  const [last, total] = ['usage', 'totalUsage'].map((key) => readUsage(getMember(result, key)).inputTokens)
  return typeof getMember(result, 'text') === 'string' && (total ?? 0) > (last ?? Infinity)
}

export const aiSdkResult: ReplyFormat = {
  name: 'AI SDK result',

  readDocument(result) {
    const listed = listOrEmpty(getMember(result, 'steps'))
    const hasSteps = listed.length > 0 && listed.every(isStep)
    if (!hasSteps && !hidesSteps(result)) return null
    const steps = hasSteps ? listed : [result]
    const last = steps.at(-1)
    const request = listOrEmpty(getMember(last, 'content')).find(
      (block) => typeField(block) === 'tool-approval-request',
    )
    if (request) throw agentPausedError(jsonToText(request))
    const parts: ReplyPart[] = hasSteps ? [] : [UNSEEN_CALL]
    for (const step of steps) parts.push(...messageBreak(parts), ...readStepParts(step))
    return {
      parts,
      showsTools: true,
      usage: readUsage(
        getMember(result, 'totalUsage') ?? steps.map((step) => getMember(step, 'usage') ?? null),
        result,
      ),
      finishReason: stringOrNull(getMember(last, 'finishReason'))?.replace('-', '_') ?? null,
    }
  },
}

// What the Vercel AI SDK's `generateText` returns, or some of its fields. Its `toolCalls` and `usage` are the last step's.
import { member, textOf, type Json } from '@broks-forge/sdk/json'
import { readBlocks } from '../blocks.ts'
import { listOr, messageBreak, paused, stringOr, textPart, typeOf, type Format, type Part } from '../reading.ts'
import { callParts, UNSEEN_CALL } from '../tool-calls.ts'
import { readUsage } from '../usage.ts'

const isStep = (step: Json) => member(step, 'finishReason') && member(step, 'usage')

/** Before version 5, a step had no `content`. */
function partsOf(step: Json) {
  const content = member(step, 'content')
  return Array.isArray(content)
    ? readBlocks(content)
    : [...textPart(member(step, 'text')), ...callParts(member(step, 'toolCalls'))]
}

/** Without `steps`, only a total above the last step's shows that there were others. */
function hidesSteps(result: Json) {
  const [last, total] = ['usage', 'totalUsage'].map((key) => readUsage(member(result, key)).inputTokens)
  return typeof member(result, 'text') === 'string' && (total ?? 0) > (last ?? Infinity)
}

export const aiSdkResult: Format = {
  name: 'AI SDK result',

  readDocument(result) {
    const listed = listOr(member(result, 'steps'))
    const hasSteps = listed.length > 0 && listed.every(isStep)
    if (!hasSteps && !hidesSteps(result)) return null
    const steps = hasSteps ? listed : [result]
    const last = steps.at(-1)
    const request = listOr(member(last, 'content')).find((block) => typeOf(block) === 'tool-approval-request')
    if (request) throw paused(textOf(request))
    const parts: Part[] = hasSteps ? [] : [UNSEEN_CALL]
    for (const step of steps) parts.push(...messageBreak(parts), ...partsOf(step))
    return {
      parts,
      showsTools: true,
      usage: readUsage(member(result, 'totalUsage') ?? steps.map((step) => member(step, 'usage') ?? null), result),
      finishReason: stringOr(member(last, 'finishReason'))?.replace('-', '_') ?? null,
    }
  },
}

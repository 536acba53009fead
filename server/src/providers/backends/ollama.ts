// Ollama's own API. Its OpenAI-compatible one can neither set the context size nor refuse an input that is too long.
import { badInput } from '@broks-forge/sdk/errors'
import type { Json } from '@broks-forge/sdk/json'
import * as z from 'zod'
import { toTokenCount, type ModelBackend } from './backend.ts'
import { unfinishedReplyError } from './finish-reason.ts'
import { refuseImageLinks, withoutOpenAiOnly, type ChatRequest } from '../calls/request.ts'
import { parseProviderReply, type ProviderTransport } from '../calls/transport.ts'

const chatReply = z.object({
  message: z.object({
    content: z.string().default(''),
    thinking: z.string().nullish(),
    tool_calls: z.array(z.object({ function: z.object({ name: z.string(), arguments: z.unknown() }) })).nullish(),
  }),
  done: z.boolean().optional(),
  done_reason: z.string().nullish(),
  prompt_eval_count: z.number().nullish(),
  eval_count: z.number().nullish(),
})

const embedReply = z.object({ embeddings: z.array(z.array(z.number())), prompt_eval_count: z.number().nullish() })

function toOllamaMessage({ role, content }: ChatRequest['prompt'][number]) {
  if (typeof content === 'string') return { role, content }
  const message: { role: string; content: string; images?: unknown[]; tool_calls?: unknown[]; tool_name?: string } = {
    role,
    content: content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n'),
  }
  for (const part of content) {
    if (part.type === 'file') {
      message.images = [...(message.images ?? []), part.data]
    } else if (part.type === 'tool-call') {
      message.tool_calls = [...(message.tool_calls ?? []), { function: { name: part.toolName, arguments: part.input } }]
    } else if (part.type === 'tool-result' && part.output.type === 'text') {
      Object.assign(message, { content: part.output.value, tool_name: part.toolName })
    }
  }
  return message
}

function toOllamaBody({ model, prompt, settings, extra, ownTools, schema }: ChatRequest) {
  refuseImageLinks('Ollama', prompt)
  if (ownTools.length > 0) throw badInput('Ollama takes only functions in tools.')
  const { think, keep_alive, truncate = false, format = schema, options: nested, ...flat } = withoutOpenAiOnly(extra)
  const options = {
    temperature: settings.temperature,
    num_predict: settings.maxOutputTokens,
    top_p: settings.topP,
    top_k: settings.topK,
    seed: settings.seed,
    presence_penalty: settings.presencePenalty,
    frequency_penalty: settings.frequencyPenalty,
    stop: settings.stopSequences,
    ...flat,
    ...(nested as object | undefined),
  }
  return JSON.stringify({
    model,
    messages: prompt.map(toOllamaMessage),
    stream: false,
    // By default Ollama drops the start of a long input and says nothing.
    truncate,
    think,
    keep_alive,
    format,
    tools: settings.tools?.map(({ type, name, description, inputSchema: parameters }) => ({
      type,
      function: { name, description, parameters },
    })),
    options: Object.values(options).some((value) => value !== undefined) ? options : undefined,
  })
}

export const createOllamaBackend = (root: string, wire: ProviderTransport): ModelBackend => ({
  async generate(request) {
    const text = await wire(`${root}/api/chat`, toOllamaBody(request))
    const { message, ...reply } = parseProviderReply(chatReply, text, 'answer')
    if (reply.done === false) throw unfinishedReplyError('done: false', text)
    // These answer a request that only loads or unloads the model.
    if (reply.done_reason === 'load' || reply.done_reason === 'unload')
      throw unfinishedReplyError(reply.done_reason, text)
    const calls = message.tool_calls?.map((call) => ({
      name: call.function.name,
      arguments: (call.function.arguments ?? null) as Json,
    }))
    return {
      text: message.content,
      reasoning: message.thinking || null,
      toolCalls: calls ?? [],
      finishReason: reply.done_reason ?? null,
      counted: {
        inputTokens: toTokenCount(reply.prompt_eval_count),
        outputTokens: toTokenCount(reply.eval_count),
        cachedTokens: null,
        reasoningTokens: null,
      },
    }
  },
  async embed(model, input) {
    const text = await wire(`${root}/api/embed`, JSON.stringify({ model, input, truncate: false }))
    const reply = parseProviderReply(embedReply, text, 'embeddings')
    return { vectors: reply.embeddings, inputTokens: toTokenCount(reply.prompt_eval_count) }
  },
})

// People give a server's base URL as often as the full one.
const CHAT = '/chat/completions'

const trimmedPath = (url: string) => new URL(url).pathname.replace(/\/+$/, '')

/** Keeps the query, which may name an API version. */
const withPath = (url: string, pathname: string) => Object.assign(new URL(url), { pathname })

export function openAiUrls(url: string) {
  const path = trimmedPath(url)
  const isFull = path.endsWith(CHAT)
  const base = isFull ? path.slice(0, -CHAT.length) : path || '/v1'
  // Any other path is a route of the agent's own, which takes the same body.
  const isBase = !isFull && /\/(v\d+\w*|openai|api|deployments\/[^/]+)$/.test(base)
  return { chat: isBase ? withPath(url, base + CHAT) : new URL(url), models: withPath(url, `${base}/models`) }
}

export function langGraphUrls(url: string) {
  const [, base = '', thread = ''] =
    /^(.*?)(\/threads\/[^/]+)?(?:\/runs(?:\/wait|\/stream)?)?$/.exec(trimmedPath(url)) ?? []
  return {
    namesThread: thread !== '',
    run: (route: 'stream' | 'wait', threadId?: string) =>
      withPath(url, `${base}${threadId ? `/threads/${threadId}` : thread}/runs/${route}`),
    ok: withPath(url, `${base}/ok`),
  }
}

/** Whether the agent's protocol could call `asked`, given the URL in its settings. */
export function isAgentUrl({ url, protocol }: { url: string; protocol: string }, asked: string) {
  if (protocol === 'OPENAI_CHAT') return asked === openAiUrls(url).chat.href
  if (protocol !== 'LANGGRAPH') return asked === new URL(url).href
  const { run } = langGraphUrls(url)
  const thread = /.*\/threads\/([\da-f-]{36})\/runs\//.exec(asked)?.[1]
  return [undefined, thread].some((id) => asked === run('stream', id).href || asked === run('wait', id).href)
}

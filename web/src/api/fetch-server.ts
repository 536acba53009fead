export const UNREACHABLE_MESSAGE = 'The server cannot be reached. Check that Forge is running.'

/** `fetch`, with a message in place of the browser's "Failed to fetch". */
export const fetchServer = (path: string, init?: RequestInit) =>
  fetch(path, init).catch((cause: unknown) => {
    throw new Error(UNREACHABLE_MESSAGE, { cause })
  })

/**
 * For a script that did not load. The router takes that for an upgrade and reloads, which with the server down would
 * put the browser's own error page in place of the app.
 */
export async function explainChunkLoadError(error: unknown): Promise<never> {
  await fetchServer('/healthz')
  throw error
}

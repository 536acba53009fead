import { selectProxy } from '@broks-forge/sdk/network/proxy-rules'
import { withServer } from '../connect.ts'
import { whenAborted } from '../signals.ts'
import { sendToParent } from './parent.ts'

/** Tells the SDK's client where the server is. A temporary one runs until the client is closed. */
export const lendServer = () =>
  withServer(async ({ client, isTemporary, interrupted }) => {
    const { url, token, proxy: configured } = client.endpoint
    // Its exceptions are not JSON, and are of no more use once the URL is known.
    const proxy = selectProxy(new URL(url), configured)
    await sendToParent({ reply: { url, token, proxy: proxy && { ...proxy, exceptions: [] }, isTemporary } })
    if (isTemporary) await whenAborted(interrupted)
  })

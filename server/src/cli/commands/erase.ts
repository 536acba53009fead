import { ERASE, PREVIEW_ERASURE } from '@broks-forge/sdk/client/operations'
import { ForgeError } from '@broks-forge/sdk/errors'
import { withServer } from '../connect.ts'
import { retryWhileUnavailable } from '../retry.ts'
import { EXIT, printNote, toTerminalLine } from '../output/terminal.ts'

const list = (title: string, lines: string[]) =>
  console.log([title, ...lines.map((line) => `  - ${toTerminalLine(line)}`)].join('\n'))

export const eraseCommand = (id: string, { yes }: { yes?: boolean }) =>
  withServer(async ({ client, interrupted }) => {
    const reply = await client.query(PREVIEW_ERASURE, { id })
    list('What goes, for good:', reply.erasurePreview.goes)
    list('What stays:', reply.erasurePreview.stays)
    if (!yes) {
      printNote('Nothing was erased. Add --yes to erase it.')
      return EXIT.ERROR
    }
    await retryWhileUnavailable(client, interrupted, () => client.query(ERASE, { id })).catch((error: unknown) => {
      // A retry finds no project or organization if its erasure finished while the server was unreachable.
      const isGone = error instanceof ForgeError && error.code === 'NOT_FOUND' && /^(project|org):/.test(id)
      if (!isGone) throw error
    })
    console.log('Erased.')
    return EXIT.PASS
  })

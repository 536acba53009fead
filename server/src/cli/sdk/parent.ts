import type { Channel } from '@broks-forge/sdk/code/messages'
import type { ProgramMessage } from '@broks-forge/sdk/library/messages'

/** It also resolves if the parent has gone. */
export const sendToParent = (message: ProgramMessage) => new Promise((sent) => process.send?.(message, sent))

export const parentChannel: Channel = { send: sendToParent, on: process.on.bind(process) }

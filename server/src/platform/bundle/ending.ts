// The launcher is built apart from the program, so the two meet on a channel that Node holds.
import { channel } from 'node:diagnostics_channel'

/** Says that the program has only to wait before it exits, which is a good time to write the code cache. */
export const endingChannel = channel('broks-forge:ending')

import { listAttachments } from '@broks-forge/sdk/attachments'
import { parseItemInput } from '../datasets/items/item.ts'
import type { LocalSample } from './scorer.ts'

/** The files that the user sent, in order, and each once. None that the agent names is among them. */
export function listSampleFiles({ item, transcript }: Pick<LocalSample, 'item' | 'transcript'>) {
  const turns = transcript.conversation?.turns ?? [transcript]
  const files = [parseItemInput(item), ...turns.map(({ input }) => input)].flatMap(listAttachments)
  return [...new Map(files.map((file) => [`${file.sha256} ${file.name}`, file])).values()]
}

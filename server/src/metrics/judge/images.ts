// A judge gets a file as a file. As Base64 in a text it would be noise, which the judge would grade all the same.
import { toReference, type Attachment } from '@broks-forge/sdk/attachments'
import { stringifyJson, type Json } from '@broks-forge/sdk/json'
import { toDataUrl, toOpenAiPart } from '../../datasets/attachments/content-parts.ts'

const DATA_URL = /data:([\w.+-]+\/[\w.+-]+)[\w;=-]{0,50};base64,[\w+/-]+={0,2}/
/** By how the Base64 of each kind of file starts. */
const STARTS = {
  iVBORw0KGgo: 'image/png',
  '/9j/': 'image/jpeg',
  R0lGOD: 'image/gif',
  'UklGR[\\w+/]{6}XRUJQ': 'image/webp',
  'UklGR[\\w+/]{6}XQVZF': 'audio/wav',
  JVBERi0: 'application/pdf',
  SUQz: 'audio/mpeg',
}
const BARE = new RegExp(String.raw`(?<![\w+/])(?:${Object.keys(STARTS).join('|')})[\w+/]{40}[\w+/]*={0,2}`)
const LINKED = /(?<="(?:image_url|image)": ?(?:\{[^{}]{0,40}"url": ?)?")https?:\/\/[^"\s]+/
const ATTACHMENT = new RegExp([DATA_URL, BARE, LINKED].map(({ source }) => source).join('|'), 'g')

const typeOfBare = (data: string) => Object.entries(STARTS).find(([start]) => new RegExp(`^${start}`).test(data))?.[1]

/**
 * `take` gives a text with a name in place of each file that it holds. The item's own `files` are all given to the
 * judge. Images written into a text gather in `images`, and the types of other such files in `others`.
 */
export function createAttachmentCollector(files: Attachment[] = []) {
  const images: string[] = []
  const documents: Json[] = []
  const others = new Set<string>()
  const names = files.map((file) => {
    const name = file.mediaType.startsWith('image/')
      ? `[image ${images.push(toDataUrl(file))}]`
      : `[file ${documents.push(toOpenAiPart(file))}]`
    return [stringifyJson(toReference(file)), `"${name}"`] as const
  })
  const take = (text: string) =>
    names
      .reduce((named, [reference, name]) => named.replaceAll(reference, name), text)
      .replace(ATTACHMENT, (found, declared?: string) => {
        const bare = typeOfBare(found)
        const type = declared ?? bare ?? 'image/*'
        const url = bare ? `data:${bare};base64,${found}` : found
        if (!type.startsWith('image/')) others.add(type)
        else if (!images.includes(url)) images.push(url)
        return `[image ${images.indexOf(url) + 1}]`
      })
  return { images, documents, others, take }
}

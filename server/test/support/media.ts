// Small files of each kind that a message may hold.
import { createHash, randomBytes } from 'node:crypto'
import { crc32, deflateSync } from 'node:zlib'

export const sha256 = (content) => createHash('sha256').update(content).digest('hex')

function chunk(type, data) {
  const [length, sum, body] = [Buffer.alloc(4), Buffer.alloc(4), Buffer.concat([Buffer.from(type), data])]
  length.writeUInt32BE(data.length)
  sum.writeUInt32BE(crc32(body))
  return Buffer.concat([length, body, sum])
}

/** A real picture of one colour, 120 by 80, which differs from every other. */
export function png() {
  const row = Buffer.concat([Buffer.from([0]), Buffer.alloc(360, randomBytes(3))])
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.from('00000078000000500802000000', 'hex')),
    chunk('IDAT', deflateSync(Buffer.alloc(80 * row.length, row))),
    chunk('IEND', Buffer.alloc(0)),
  ])
}

const startingWith =
  (start) =>
  (bytes = 100) =>
    Buffer.concat([Buffer.from(start, 'latin1'), randomBytes(bytes - start.length)])

export const pdf = startingWith('%PDF-1.7\n')
export const wav = startingWith('RIFF\0\0\0\0WAVEfmt ')
export const mp3 = startingWith('ID3\x04\0')
export const flac = startingWith('fLaC')

export const dataUrl = (type, content) => `data:${type};base64,${content.toString('base64')}`

/** Uploads the files, and gives the input of a dataset version that has them beside these items. */
export async function withFiles(api, items, files) {
  const attachments = []
  for (const [name, content] of Object.entries(files))
    attachments.push({ uploadId: (await api.upload(name, content)).id })
  return { items, attachments }
}

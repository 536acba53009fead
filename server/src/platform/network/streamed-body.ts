// A request is built with a short slot where a file's Base64 goes, so that no copy of the request holds the file.
import { randomBytes } from 'node:crypto'

/** Made of letters and digits, so that it passes for Base64, and unknown to anyone who writes a request's texts. */
const MARK = randomBytes(16).toString('hex')
const SLOT = new RegExp(`${MARK}([\\da-f]{64})`)
/** A multiple of three, so that the pieces join into one Base64 text. */
const PIECE_BYTES = 3 * 16_384

export interface StreamedBody {
  length: number
  /** Called again after a redirect. */
  read(): AsyncIterable<string>
}

export const toBase64Slot = (sha256: string) => MARK + sha256

export const hasBase64Slots = (body: string | undefined): body is string => body !== undefined && body.includes(MARK)

/** The hash in each slot, in order. */
export const listBase64Slots = (body: string) => body.split(SLOT).filter((_piece, index) => index % 2)

export const measureBody = (body: string, getBytes: (sha256: string) => number) =>
  body
    .split(SLOT)
    .reduce((sum, piece, index) => sum + (index % 2 ? 4 * Math.ceil(getBytes(piece) / 3) : Buffer.byteLength(piece)), 0)

export function* fillBase64Slots(body: string, getContent: (sha256: string) => Buffer) {
  for (const [index, piece] of body.split(SLOT).entries()) {
    if (index % 2 === 0) yield piece
    else {
      const content = getContent(piece)
      for (let start = 0; start < content.length; start += PIECE_BYTES)
        yield content.toString('base64', start, start + PIECE_BYTES)
    }
  }
}

const MAX_BASE64_RUN = 16_384

/** Takes a reply piece by piece, and cuts each long run of Base64 short. For a reply that repeats the files it was sent. */
export function createBase64Cutter() {
  let run = 0
  return (bytes: Buffer) => {
    const text = bytes.toString('latin1')
    const carried = run
    run = 0
    const cut = text.replace(/[A-Za-z\d+/=]+/g, (found, at: number) => {
      const before = at === 0 ? carried : 0
      if (at + found.length === text.length) run = before + found.length
      if (before + found.length <= MAX_BASE64_RUN) return found
      return before > MAX_BASE64_RUN ? '' : `${found.slice(0, MAX_BASE64_RUN - before)}...`
    })
    return Buffer.from(cut, 'latin1')
  }
}

// The little that Forge uses of two libraries that come without types.
declare module 'unzipper-esm' {
  interface Entry {
    path: string
    uncompressedSize: number
    stream(): AsyncIterable<Buffer>
  }
  export const Open: { buffer(archive: Buffer): Promise<{ files: Entry[] }> }
}

declare module 'saxen' {
  export function decode(text: string): string
}

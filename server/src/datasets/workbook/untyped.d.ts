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
  export class Parser {
    on(event: 'openTag', listener: (name: string, attributes: () => Record<string, string>) => void): this
    on(event: 'closeTag' | 'text' | 'cdata', listener: (value: string) => void): this
    parse(xml: string): void
  }
}

// The package has types, but its `exports` do not name them.
declare module 'cephes' {
  export function bdtr(k: number, n: number, p: number): number
  export function erfc(x: number): number
  export function incbet(a: number, b: number, x: number): number
  export function lgam(x: number): number
  export function stdtri(freedom: number, p: number): number
}

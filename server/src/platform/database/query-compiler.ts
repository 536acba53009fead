// Prisma's query compiler is WebAssembly. Prisma itself would compile it on the main thread, at the first query.
import { wasm } from '@prisma/client/runtime/query_compiler_small_bg.postgresql.wasm-base64.mjs'

let compiling: Promise<WebAssembly.Module> | undefined

export const loadQueryCompiler = () => (compiling ??= WebAssembly.compile(Buffer.from(wasm, 'base64')))

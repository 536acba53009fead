// A private CA, and the certificates that it signs.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { findProgram } from '../../src/app/embedded/programs.ts'
import { scratchFolder } from './infrastructure.ts'

export function createAuthority(name = 'Test CA') {
  const folder = scratchFolder()
  const openssl = (...args) => execFileSync(findProgram('openssl'), args, { cwd: folder, stdio: 'pipe' })
  function make(subject, ...args) {
    const [certFile, keyFile] = ['crt', 'key'].map((kind) => path.join(folder, `${subject}.${kind}`))
    const kind = 'req -x509 -nodes -days 2 -sha256 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1'.split(' ')
    openssl(...kind, '-subj', `/CN=${subject}`, '-out', certFile, '-keyout', keyFile, ...args)
    return { certFile, keyFile, cert: fs.readFileSync(certFile), key: fs.readFileSync(keyFile) }
  }
  const { certFile, keyFile } = make(name)
  return {
    file: certFile,
    openssl,
    issue: (host) => make(host, '-CA', certFile, '-CAkey', keyFile, '-addext', `subjectAltName=DNS:${host}`),
  }
}

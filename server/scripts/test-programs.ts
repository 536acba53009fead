// The programs that only the tests need.
import { existsSync } from 'node:fs'
import { findProgram } from '../src/app/embedded/programs.ts'

const MAC_BROWSERS = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`)

export const findRedis = () => findProgram('redis-server', 'valkey-server')

export const findChromium = () =>
  findProgram('chromium', 'chromium-browser', 'google-chrome') ?? MAC_BROWSERS.find((file) => existsSync(file))

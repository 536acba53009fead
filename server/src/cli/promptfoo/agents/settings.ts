// A provider's settings as `forge.yaml` takes them.
import type { Vars } from '../config/template.ts'
import { escapeVariables, mapStrings } from '../escapes.ts'
import { LeftOver, quote } from '../report.ts'

const ENV_TAG = /\{\{\s*env(?:\.(\w+)|\[['"](\w+)['"]\])\s*(?:\|\s*default\([^}]*\)\s*)?\}\}/g

/** `{{env.NAME}}` becomes `${NAME}`, unless the config itself sets it. No value is taken from the environment. */
export const convertEnvTags = <Value>(value: Value, env: Vars): Value =>
  mapStrings(value, (text) =>
    escapeVariables(text).replace(ENV_TAG, (_tag, dotted?: string, quoted?: string) => {
      const name = dotted ?? quoted ?? ''
      return Object.hasOwn(env, name) ? convertEnvTags(String(env[name]), {}) : `\${${name}}`
    }),
  )

/** For settings that are the same for every case. */
export const refuseTemplates = <Value>(value: Value) =>
  mapStrings(value, (text) => {
    const [tag] = /\{\{.*?\}\}|\{%.*?%\}/.exec(text) ?? []
    if (tag) throw new LeftOver(`Its settings have the template ${quote(tag)}, which Forge would not fill in.`)
    return text
  })

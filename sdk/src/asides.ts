// A message is written for the screen. What only a file, the CLI or the API needs follows in an aside:
// "Raise the timeout (`timeoutMs`)." or "A later job (evaluation:…)". The web app leaves asides out.

const CODE = /`[^`\n]+`/.source
const ID = /[a-zA-Z-]+:[0-9a-f-]{36}/.source
/** Node's and OpenSSL's, which follow the same thing said in words. */
const SYSTEM_CODE =
  /E(?:CONN[A-Z]+|NOTFOUND|AI_AGAIN|TIMEDOUT|PIPE|[A-Z]+UNREACH)|(?:(?:UND_)?ERR|UNABLE_TO|CERT|DEPTH_ZERO|SELF_SIGNED)_[A-Z_]+/
    .source
const ASIDE = ` \\((?:${CODE}(?:[^\`()\\n]+${CODE})*|${ID}|${SYSTEM_CODE})\\)`

/** Forge puts a user's words in quotes, or last, after "said:". */
const USERS_WORDS = /"[^"\n]*"|“[^”\n]*”| said:[^]*/.source

const PARTS = new RegExp(`${ASIDE}|(${USERS_WORDS})`, 'g')

export const removeAsides = (message: string) => message.replace(PARTS, '$1')

// Keys that are known by the form that their issuer gives them, whatever they are named. A value that only looks random
// is not one: ids look the same, and a new id must make a new version.
import type { Range } from './keys-in-text.ts'

const PREFIXES = String.raw`sk-|[sr]k_(?:live|test)_|gsk_|xai-|pplx-|nvapi-|tvly-|hf_|r8_|pcsk_|lsv2_|AIza|ya29\.|gh[pousr]_|github_pat_|glpat-|xox[abprs]-`

const FORMS = [
  String.raw`(?:${PREFIXES})[\w-]{24,}`,
  // A JWT, and a bot's token for Telegram.
  String.raw`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}`,
  String.raw`(?:bot)?\d{6,12}:AA[\w-]{30,}`,
  String.raw`(?<=\b[Bb]earer )[\w.~+/-]{20,}(?<!\.)=*`,
  // The last part of a webhook of Slack's or Discord's.
  String.raw`(?<=/services/T\w{8,12}/B\w{8,12}/|/api/webhooks/\d{17,20}/)[\w-]{24,}`,
]

const ISSUED_KEY = new RegExp(String.raw`(?<![\w-])(?:${FORMS.join('|')})`, 'g')
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,12}PRIVATE KEY-----[^-]{40,}-----END [A-Z ]{0,12}PRIVATE KEY-----/g

/** Unlike `sk-xxxxxxxx`, `YOUR_TOKEN_GOES_HERE` or `sk-sales-assistant-2024`. */
const looksIssued = (value: string) =>
  (value.match(/[a-z\d]{12,}/gi) ?? []).some(
    (run) => [/[a-z]/, /[A-Z]/, /\d/].filter((kind) => kind.test(run)).length > 1,
  )

export const findIssuedKeys = (text: string): Range[] =>
  [...text.matchAll(ISSUED_KEY), ...text.matchAll(PRIVATE_KEY)]
    .filter(([value]) => looksIssued(value))
    .map(({ 0: value, index }) => [index, index + value.length])

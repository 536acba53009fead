const JARGON = [
  /\b[a-z]+[A-Z][a-z]\w*/, // timeoutMs
  /\b(gate|part|dataset|extract)\.[a-z]\w+/,
  /\b(trials|concurrency|baseline|header|input): (auto|active|true|false|null|\d)/,
  /(?<![\w-])--[a-z][a-z-]+/,
  /\bforge [a-z-]+/,
  /\b[A-Z]{2,}_[A-Z_]+\b/,
  /\b(OWNER|ADMIN|MEMBER|VIEWER|UNDECIDED|CONTAINS)\b/,
  /`[^`]+`/,
]

/** Users write these in their items, replies and spans, so a page may name them. */
const DATA_KEYS =
  /`(user|checks|use|use: LABEL|value|text|id|items:|tool_calls|traceparent|anyOf|gen_ai[\w.]+|OTEL_\w+)`|"[^"]*"/g

/** The keys, flags, commands and constants in a sentence. */
export const findJargon = (sentence) =>
  JARGON.flatMap((pattern) => pattern.exec(sentence.replace(DATA_KEYS, ''))?.[0] ?? [])

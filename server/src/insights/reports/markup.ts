import type { Value } from './document.ts'

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' }

/** For HTML and XML, in text and in attributes. A character that XML cannot hold becomes a visible mark. */
export const escaped = (value: Value) =>
  String(value ?? '').replace(/[&<>"'\ufffe\uffff]|(?![\t\n\r])\p{Cc}/gu, (mark) => ENTITIES[mark] ?? '\ufffd')

import type { Tone } from '../display/status.tsx'

export const TONE_FILLS: Record<Tone, string> = {
  good: 'fill-good-fill',
  bad: 'fill-bad-fill',
  warn: 'fill-warn-fill',
  unknown: 'fill-edge',
  same: 'fill-edge',
  busy: 'fill-accent-fill',
}

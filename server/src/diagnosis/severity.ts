import type { Thresholds } from '../platform/thresholds.ts'

/** The most severe first. */
export const SEVERITIES = {
  CRITICAL: 'Act now.',
  HIGH: 'Act before the next release.',
  MEDIUM: 'Worth fixing.',
  LOW: 'Small.',
  INFO: 'Good to know.',
}

export type Severity = keyof typeof SEVERITIES

export const rateSeverity = (share: number, { criticalShare, highShare, mediumShare }: Thresholds): Severity =>
  share >= criticalShare ? 'CRITICAL' : share >= highShare ? 'HIGH' : share >= mediumShare ? 'MEDIUM' : 'LOW'

/** `baseline: active` passes over a job in which this share of the calls errored, or more. */
export const BASELINE_ERROR_RATE_LIMIT = 0.2

/** `baseline: active` passes over a job in which this share of the calls errored, or more. */
export const TOO_MANY_ERRORS = 0.2

/** Why a run that has no results is unscored. */
export const NOTHING_APPLIES = 'No metric or check applies to this item.'

/** How an exact match's reason for a failure starts. */
export const DIFFERS = 'Differs from the expected value.'

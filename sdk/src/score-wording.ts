/** Why a run that has no results is unscored. */
export const NOTHING_APPLIES = 'No metric or check applies to this item.'

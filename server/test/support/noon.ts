/** A time zone in which the run starts at about noon, so that no day ends between a job and a question about today. */
export const NOON_OFFSET_MINUTES = (12 - new Date().getUTCHours()) * 60

import { useState } from 'react'

/** The key lasts as long as the form, so that a second click after a lost reply creates no duplicate. */
export const useIdempotencyKey = () => useState(() => `web-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`)[0]

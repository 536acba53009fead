import { useState } from 'react'

/** One for as long as a form is open, so that a second click after a lost reply makes nothing twice. */
export const useIdempotencyKey = () => useState(() => `web-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`)[0]

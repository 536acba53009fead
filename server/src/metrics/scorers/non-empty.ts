import { passOrFail, type Scorer } from '../scorer.ts'

export const nonEmpty = (): Scorer => ({
  score: ({ transcript }) => passOrFail(/[^\s\p{Cf}]/u.test(transcript.output), 'The output is blank.'),
})

import { verdict, type Scorer } from '../scorer.ts'

export const nonEmpty = (): Scorer => ({
  score: ({ transcript }) => verdict(/[^\s\p{Cf}]/u.test(transcript.output), 'The output is blank.'),
})

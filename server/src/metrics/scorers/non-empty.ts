import { verdict, type Scorer } from '../scorer.ts'

export const nonEmpty = (): Scorer => ({
  score: ({ answer }) => verdict(/[^\s\p{Cf}]/u.test(answer.output), 'The output is blank.'),
})

// Questions for the demo, made from model-written patterns. Each expected value is worked out here, not by the agent.

type Pattern = (a: number, b: number, c: number) => [question: string, answer: number]

const TOPICS: Record<string, Pattern[]> = {
  basics: [
    (a, b) => [`What is ${a * 7} plus ${b * 3}?`, a * 7 + b * 3],
    (a, b) => [`What is ${a * 9} minus ${b}?`, a * 9 - b],
    (a, b) => [`What is ${a} times ${b}?`, a * b],
    (a, b) => [`What is ${a * b} divided by ${b}?`, a],
  ],
  precedence: [
    (a, b, c) => [`What is ${a} plus ${b} times ${c}?`, a + b * c],
    (a, b, c) => [`What is ${a * 10} minus ${b * c} divided by ${c}?`, a * 10 - b],
    (a, b, c) => [`What is (${a} plus ${b}) times ${c}?`, (a + b) * c],
  ],
  phrases: [
    (a, b) => [`What is the sum of ${a * 4} and ${b}?`, a * 4 + b],
    (a, b) => [`Subtract ${b} from ${a * 5}.`, a * 5 - b],
  ],
  percentages: [(a, _b, c) => [`What is ${c * 5}% of ${a * 20}?`, a * c]],
  powers: [(a) => [`What is ${a} squared?`, a * a]],
  roots: [(a) => [`What is the square root of ${a * a}?`, a]],
}

const STORIES: Pattern[] = [
  (a, b) => [`A crate holds ${a} rows of ${b} jars. How many jars is that?`, a * b],
  (a, b) => [`A tank held ${a * 10} litres and lost ${b}. How much is left?`, a * 10 - b],
]

function rows(topic: string, patterns: Pattern[], each: number) {
  return patterns.flatMap((pattern, which) =>
    Array.from({ length: each }, (_, n) => {
      const [question, answer] = pattern(11 + n * 3 + which, 2 + ((n * 5 + which) % 13), 2 + ((n * 3) % 7))
      return `${JSON.stringify({ id: `${topic}-${which * each + n + 1}`, question, answer: String(answer), topic })}\n`
    }),
  )
}

/** As JSON Lines. The later version adds word problems, which no build of the agent can do. */
export function createDemoItems({ withStories }: { withStories: boolean }) {
  const lines = Object.entries(TOPICS).flatMap(([topic, patterns]) => rows(topic, patterns, 12))
  return [...lines, ...(withStories ? rows('stories', STORIES, 3) : [])].join('')
}

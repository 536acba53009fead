import type { GalleryTemplate } from '../template.ts'

export const coding: GalleryTemplate = {
  key: 'CODING',
  title: 'Coding',
  description: 'Read short JavaScript and Python programs, most built on a common bug, and say what they print.',
  difficulty: 'HARD',
  minPassRate: 0.75,
  prompt: `{{input}}

This program prints one integer. Work out which. You may explain. End your reply with that integer in digits, and write no number after it.`,
  metrics: [
    {
      type: 'NUMERIC_MATCH',
      label: 'Right output',
      about: 'The last number in the reply is what the program prints. No code is run.',
    },
  ],
  items: [
    {
      id: 'js-default-sort',
      input: `// JavaScript
const sizes = [30, 4, 200, 15]
sizes.sort()
console.log(sizes[0] + sizes[3])`,
      expected: '19',
    },
    {
      id: 'js-loop-closures',
      input: `// JavaScript
const readers = []
for (var i = 0; i < 3; i++) readers.push(() => i)
for (let j = 0; j < 3; j++) readers.push(() => j)
console.log(readers.reduce((sum, read) => sum + read(), 0))`,
      expected: '12',
    },
    {
      id: 'js-shallow-copy',
      input: `// JavaScript
const first = { count: 1, inner: { count: 10 } }
const second = { ...first }
second.count += 5
second.inner.count += 50
console.log(first.count + first.inner.count)`,
      expected: '61',
    },
    {
      id: 'js-coercion',
      input: `// JavaScript
const total = 4 + 3 + '2' - 5
console.log(total * 2)`,
      expected: '134',
    },
    {
      id: 'js-nullish',
      input: `// JavaScript
const options = { retries: 0, delay: null, limit: 0 }
const retries = options.retries ?? 3
const delay = options.delay ?? 40
const limit = options.limit || 500
console.log(retries + delay + limit)`,
      expected: '540',
    },
    {
      id: 'js-fall-through',
      input: `// JavaScript
let score = 0
for (const grade of ['b', 'a', 'x']) {
  switch (grade) {
    case 'a':
      score += 100
    case 'b':
      score += 10
      break
    default:
      score += 1
  }
}
console.log(score)`,
      expected: '121',
    },
    {
      id: 'py-default-argument',
      input: `# Python 3
def add(value, seen=[]):
    seen.append(value)
    return sum(seen)

print(add(3) + add(5, []) + add(7))`,
      expected: '18',
    },
    {
      id: 'py-floor-division',
      input: `# Python 3
quotient = -17 // 5
remainder = -17 % 5
print(quotient * 10 + remainder)`,
      expected: '-37',
    },
    {
      id: 'py-shared-rows',
      input: `# Python 3
grid = [[0] * 3] * 4
grid[0][1] = 5
grid[2][2] = 2
print(sum(sum(row) for row in grid))`,
      expected: '28',
    },
    {
      id: 'py-spent-generator',
      input: `# Python 3
squares = (n * n for n in range(1, 6))
found = 9 in squares
print(sum(squares) + found)`,
      expected: '42',
    },
    {
      id: 'py-remove-in-loop',
      input: `# Python 3
numbers = [2, 4, 7, 8, 10, 11]
for n in numbers:
    if n % 2 == 0:
        numbers.remove(n)
print(sum(numbers))`,
      expected: '32',
    },
    {
      id: 'py-count-calls',
      input: `# Python 3
calls = 0

def walk(n):
    global calls
    calls += 1
    if n > 1:
        walk(n - 2)
        walk(n // 2)

walk(10)
print(calls)`,
      expected: '27',
    },
  ],
}

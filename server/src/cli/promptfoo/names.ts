/** The first of `name`, `name 2` and so on that is free. */
export function findFreeName(name: string, isTaken: (candidate: string) => boolean, separator = ' ') {
  let candidate = name
  for (let number = 2; isTaken(candidate); number++) candidate = `${name}${separator}${number}`
  return candidate
}

/** Gives out names that differ even once `fold` has been applied to them. */
export function createNamer(separator: string, fold = (name: string) => name, reserved: string[] = []) {
  const taken = new Set(reserved)
  return (name: string) => {
    const free = findFreeName(name, (candidate) => taken.has(fold(candidate)), separator)
    taken.add(fold(free))
    return free
  }
}

export const toIdentifier = (label: string) =>
  (label.match(/[A-Za-z\d]+/g) ?? ['check'])
    .map((word, index) => (index === 0 ? word.toLowerCase() : word.charAt(0).toUpperCase() + word.slice(1)))
    .join('')
    .replace(/^(?=\d|default$)/, 'check')

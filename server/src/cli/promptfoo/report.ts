// What an import could not convert, and what it converted with a difference.
import { truncate } from '@broks-forge/sdk/format'

/** Its message says what was not converted, and why. */
export class LeftOver extends Error {}

export const quote = (value: unknown) => truncate(JSON.stringify(value) ?? 'nothing', 80)

export class Report {
  readonly leftOvers = new Set<string>()
  readonly notes = new Set<string>()

  /** `blockers` are those of the tests that must not pass without it. */
  leaveOver(place: string, message: string, blockers?: string[]) {
    const line = `${place}: ${message}`
    this.leftOvers.add(line)
    blockers?.push(line)
  }

  note(message: string) {
    this.notes.add(message)
  }

  /** Undefined if `convert` throws a `LeftOver`, which is then listed. */
  attempt<Result>(place: string, convert: () => Result, blockers?: string[]) {
    try {
      return convert()
    } catch (error) {
      if (!(error instanceof LeftOver)) throw error
      this.leaveOver(place, error.message, blockers)
      return undefined
    }
  }
}

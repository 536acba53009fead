/** Rounded to ten places, because 57.3 / 100 is not the number nearest to 0.573. */
export const percentToShare = (percentage: number) => Number((percentage / 100).toFixed(10))

export const shareToPercent = (share: number) => Number((share * 100).toFixed(8))

/** What a form holds. A blank field is absent. */
export function readFormValues(form: HTMLFormElement) {
  const data = new FormData(form)
  const raw = (name: string) => String(data.get(name) ?? '')
  const text = (name: string) => raw(name).trim() || undefined
  function json(name: string, label: string): unknown {
    try {
      return text(name) && JSON.parse(raw(name))
    } catch (error) {
      throw new Error(`${label} is not valid JSON: ${(error as Error).message}`, { cause: error })
    }
  }
  return {
    /** As it was typed: for passwords and templates. */
    raw,
    text,
    required: (name: string) => text(name) ?? '',
    number: (name: string) => (text(name) === undefined ? undefined : Number(text(name))),
    /** From a field in percent. */
    share: (name: string) => (text(name) === undefined ? undefined : percentToShare(Number(text(name)))),
    flag: (name: string) => data.has(name),
    all: (name: string) => data.getAll(name).map(String),
    file: (name: string) => data.get(name) as File,
    files: (name: string) => (data.getAll(name) as File[]).filter((file) => file.name !== ''),
    list: (name: string) =>
      raw(name)
        .split(',')
        .map((entry) => entry.trim())
        .filter(Boolean),
    lines: (name: string) =>
      raw(name)
        .split('\n')
        .map((line) => line.trim())
        .filter(Boolean),
    json,
    /** Checked, and sent as it was typed, which keeps the digits of a long integer. */
    jsonText: (name: string, label: string) => (json(name, label) == null ? undefined : text(name)),
  }
}

export type FormValues = ReturnType<typeof readFormValues>

// Finds the control that each of the server's field paths means, so that a refusal speaks of it by its label.
import { labelPath } from '@broks-forge/sdk/field-labels'
import { toApiError, type ApiError } from '../../api/client.ts'

/** The controls whose names are not their keys. */
const CONTROL_NAMES: Record<string, string | undefined> = {
  'gate.minPassRate': 'floor',
  model: 'modelOverride',
  'part.where': 'partWhere',
  'part.limit': 'partLimit',
}

export interface FormProblem extends ApiError {
  /** By the name of the control. A sentence that stands alone is shown once, in the notice, and is empty here. */
  controls?: Map<string, string>
  /** The controls say all of it, so it needs no notice. */
  isPlaced?: boolean
}

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement

function findControl(form: HTMLFormElement, path: string) {
  const controls = ([...form.elements] as Control[]).filter(({ name, labels }) => name && labels?.length)
  const [, index, option = '.type'] = /(?:^|\.)metrics\[(\d+)\](\.\w+)?/.exec(path) ?? []
  const row = index && new FormData(form).getAll('metric')[Number(index)]
  // A list that is typed into one control is found without the entry's number.
  const paths = row ? [`${String(row)}${option}`] : [path, path.replace(/\[.*/, '')]
  for (const wanted of paths) {
    const control =
      controls.find(({ name }) => name === CONTROL_NAMES[wanted]) ??
      controls.find(({ name }) => name === wanted) ??
      controls.find(({ name }) => wanted.endsWith(`.${name}`))
    if (control) return { control, isInRow: Boolean(row) }
  }
  return undefined
}

export function placeProblem(error: unknown, form: HTMLFormElement): FormProblem {
  const problem = toApiError(error, (path) => {
    const found = findControl(form, path)
    return (found && !found.isInRow && found.control.labels?.[0]?.textContent) || labelPath(path)
  })
  const controls = new Map<string, string>()
  const places = (problem.fields ?? []).map(({ path, message }) => {
    const control = findControl(form, path)?.control
    control?.closest('details')?.setAttribute('open', '')
    if (control) controls.set(control.name, /[.:]\s|\.$/.test(message) ? '' : message)
    return control && controls.get(control.name) && !control.matches('[type=checkbox], [type=file]')
      ? control
      : undefined
  })
  const isPlaced = places.length > 0 && places.every(Boolean)
  if (isPlaced) places[0]?.focus()
  return { ...problem, controls, isPlaced }
}

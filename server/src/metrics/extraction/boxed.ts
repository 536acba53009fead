const MAX_BOX_LENGTH = 1000

/** What lies between the boxes of one answer, as in `\boxed{-2}$ and $x = \boxed{1}`. */
const JOINT = /^(?:[\s$,*]|\\[()[\], ]|\\q?quad|\\text\{|\}|and|or|maybe|perhaps|possibly|[a-z](?:_\d)? ?=)*$/

/** The last few boxes that are not empty. `content` is null where the text stops before the box closes. */
function findBoxes(text: string) {
  return [...text.matchAll(/\\(?:boxed|fbox)(?: ?\{| ([\w.-]{1,30}))/g)]
    .slice(-10)
    .map(({ 0: opening, 1: bare, index: start }) => {
      const inside = start + opening.length
      if (bare) return { start, end: inside, content: bare }
      const rest = text.slice(inside, start + MAX_BOX_LENGTH)
      let depth = 1
      const close = [...rest.matchAll(/\\.|[{}]/g)].find(
        ([mark]) => (depth += mark === '{' ? 1 : mark === '}' ? -1 : 0) === 0,
      )
      return { start, end: inside + (close?.index ?? 0) + 1, content: close ? rest.slice(0, close.index).trim() : null }
    })
    .filter(({ content }) => content !== '')
}

/**
 * What the last `\boxed{}` holds, which is how mathematics marks a final answer. Boxes side by side are one list. Null
 * if the box is left open, and undefined if there is none.
 */
export function findLastBoxed(text: string) {
  const boxes = text.includes('\\') ? findBoxes(text) : []
  if (boxes.length === 0) return undefined
  const first = boxes.findLastIndex(({ start }, index) => {
    const gap = text.slice(boxes[index - 1]?.end, start)
    return index === 0 || gap.length > 40 || !JOINT.test(gap)
  })
  const contents = boxes.slice(first).map(({ content }) => content)
  return contents.includes(null) ? null : [...new Set(contents)].join(', ')
}

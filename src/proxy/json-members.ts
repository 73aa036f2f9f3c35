// Edits the top level of a JSON object as text. Parsing it and writing it again would round integers above 2^53, as a
// `seed` may be, and reorder members whose names are numbers.

const STRUCTURE = /["{}[\],]/g

/** The index of the quote that closes the string which opens at `open`. */
function closingQuote(json: string, open: number): number {
  for (let at = json.indexOf('"', open + 1); ; at = json.indexOf('"', at + 1)) {
    let backslashes = 0
    while (json[at - 1 - backslashes] === '\\') backslashes++
    if (backslashes % 2 === 0) return at
  }
}

/** The text of each member that is not named in `dropped`. `json` must be a valid object. */
function membersExcept(json: string, dropped: readonly string[]): string[] {
  const members: string[] = []
  let depth = 0
  let start = 0
  let name: string | undefined
  STRUCTURE.lastIndex = 0
  while (STRUCTURE.test(json)) {
    const at = STRUCTURE.lastIndex - 1
    const mark = json[at]
    if (mark === '"') {
      STRUCTURE.lastIndex = closingQuote(json, at) + 1
      if (name !== undefined) continue
      name = JSON.parse(json.slice(at, STRUCTURE.lastIndex))
      start = at
    } else if (mark === '{' || mark === '[') depth++
    else if (mark === ',' ? depth === 1 : --depth === 0) {
      if (name !== undefined && !dropped.includes(name)) members.push(json.slice(start, at))
      name = undefined
    }
  }
  return members
}

/** The object with these members first, in place of any that had their names. An undefined one is only removed. */
export function withMembers(json: string, changes: Record<string, unknown>): string {
  const added = JSON.stringify(changes).slice(1, -1)
  const kept = membersExcept(json, Object.keys(changes))
  return `{${(added ? [added, ...kept] : kept).join(',')}}`
}

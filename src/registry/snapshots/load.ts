import { State } from '../../state/state.ts'
import { Table } from '../../state/table.ts'
import type { Store } from '../ports.ts'
import { yieldToEventLoop } from '../scheduling/slices.ts'
import { codecOf } from './codecs.ts'
import { type Part, type Row, readManifest, readPart } from './format.ts'

/** How many parts are decompressed on other threads while one is parsed. */
const READ_AHEAD = 4

/** A later state, whose rows need no reading if they have not changed since the snapshot. */
interface Shortcut {
  later: State
  isWanted(table: string): boolean
}

/** The latest snapshot of at most `size` entries, or the empty state. */
export async function loadSnapshot(store: Store, size: number, shortcut?: Shortcut): Promise<State> {
  const state = new State()
  state.contracts = undefined
  const manifest = await readManifest(store, size)
  if (!manifest) return state
  state.size = manifest.size
  state.at = manifest.at
  for (const [name, parts] of manifest.tables) {
    if (shortcut && !shortcut.isWanted(name)) continue
    await loadTable(store, state, name, parts, shortcut?.later.tables.get(name))
  }
  return state
}

async function loadTable(
  store: Store,
  state: State,
  name: string,
  parts: Part[],
  later?: Table<unknown>,
): Promise<void> {
  const table = new Table(state, later)
  state.tables.set(name, table)
  const { unpack } = codecOf(name)
  // Copied, since the later state moves on meanwhile.
  const [keys, values, changedAt] = later ? [later.keys, later.values.slice(), later.changedAt.slice()] : [[], [], []]
  const isSame = (index: number | undefined): boolean => index !== undefined && index < state.size
  const read = (part: Part): Promise<Buffer> | undefined => {
    if (later && changedAt.slice(part.first, part.first + part.rows).every(isSame)) return undefined
    const reading = readPart(store, name, part)
    // This part is awaited later, or never if an earlier one fails, so its failure must not count as unhandled.
    reading.catch(() => {})
    return reading
  }

  const ahead = parts.slice(0, READ_AHEAD).map(read)
  for (const [number, { first, rows }] of parts.entries()) {
    const next = parts[number + READ_AHEAD]
    if (next) ahead.push(read(next))
    const [text] = await Promise.all([ahead.shift(), yieldToEventLoop()])
    const lines = text?.toString().split('\n')
    for (let place = first; place < first + rows; place++) {
      if (isSame(changedAt[place])) {
        table.setAt(place, keys[place] as string, values[place], changedAt[place] as number)
        continue
      }
      const [index, key, packed]: Row = JSON.parse(lines?.[place - first] as string)
      const value = unpack(packed, place > 0 ? table.at(place - 1) : undefined)
      // Where the key is the row's id, the two share one string to save memory.
      const { id } = value as { id?: string }
      if (later) table.setAt(place, keys[place] as string, value, index)
      else table.set(id === key ? id : key, value, index)
    }
  }
}

// What each kind of entry means. A kind that is added to the `Entry` schema does not compile until it has a row here.

import type { Entry, EntryKind, EntryOf } from '../../protocol/stored/entries.ts'
import * as administration from './administration.ts'
import * as evidence from './evidence.ts'
import * as following from './following.ts'
import type { Kind } from './kind.ts'
import * as parties from './parties.ts'
import * as replies from './replies.ts'
import * as routing from './routing.ts'
import { succession } from './succession.ts'

export const KINDS: { [K in EntryKind]: Kind<EntryOf<K>> } = {
  ...administration,
  ...parties,
  ...evidence,
  ...replies,
  ...following,
  ...routing,
  succession,
}

/** The compiler cannot tell that an entry and the row for its kind belong together, hence the cast. */
export const kindOf = <E extends Entry>(entry: E): Kind<E> => KINDS[entry.kind] as unknown as Kind<E>

// The log, in the formats that outside verifiers read.
import { toBase64, utf8 } from '#platform'
import { encodeBundle, firstHashes, parseTilePath, TILE_WIDTH, tileWidth } from '../../../log/tiles.ts'
import { fail, quote } from '../../../protocol/errors.ts'
import { toTime } from '../../../protocol/values.ts'
import { forbid, oversees, VISITOR } from '../../access/access.ts'
import { annexesIn, PAGE_LENGTH } from '../../archive/annex-pages.ts'
import { readLeaves } from '../../archive/entries.ts'
import { readTile } from '../../archive/tree.ts'
import type { Handlers } from '../../call.ts'
import { withCosignatures } from '../../cosigned-checkpoints.ts'

const ANNEXES_PER_PAGE = 256

export const logHandlers = {
  checkpoint: async ({ registry: { checkpoints, cosigned } }) =>
    (await cosigned.attachTo(await checkpoints.covering())).note,

  async cosignedCheckpoints({ registry: { cosigned, state } }) {
    const checkpoints = (await cosigned.list()).map((one) => ({
      size: one.size,
      checkpoint: withCosignatures(one).note,
      witnesses: one.cosignatures.map(({ name, key, at }) => ({ name, key, cosigned_at: toTime(at) })),
    }))
    return { log_size: state.size, checkpoints }
  },

  addCosignature: async ({ registry }, { checkpoint, witness_key }) => ({
    size: await registry.cosigned.add(checkpoint, witness_key),
  }),

  logKey: ({ registry }) => `${registry.state.settings.log_key}\n`,

  async tile({ registry: { store, ledger }, caller }, { path }) {
    // Hashes tell nothing, since every entry is salted.
    if (path.startsWith('entries') && !oversees(caller)) {
      if (caller === VISITOR) fail('UNAUTHENTICATED', "entries need an admin's or an auditor's API key")
      forbid(caller, 'read bundles of entries, which are for: admin, auditor')
    }
    const tile = parseTilePath(`tile/${path}`)
    if (!tile || tile.width > tileWidth(tile.level, tile.index, ledger.state.size)) {
      return fail('NOT_FOUND', `a log of ${ledger.state.size} entries has no tile ${quote(path)}`)
    }
    const { level, index, width } = tile
    if (level !== 'entries')
      return firstHashes({ level, index, ...(await readTile(store, ledger.frontier, level, index)) }, width)
    return encodeBundle((await readLeaves(store, index * TILE_WIDTH, index * TILE_WIDTH + width)).map(utf8))
  },

  async annexes({ registry: { store, state } }, { from, to: asked }) {
    const end = Math.max(from, Math.min(asked, state.size))
    const annexes = []
    let length = 0
    for await (const [log_index, annex] of annexesIn(store, from, end)) {
      annexes.push({ log_index, annex })
      length += annex.length
      if (length >= PAGE_LENGTH || annexes.length === ANNEXES_PER_PAGE) return { annexes, to: log_index + 1 }
    }
    return { annexes, to: end }
  },

  async consistency({ registry: { state, prover } }, { old_size, size }) {
    if (old_size > size || size > state.size) {
      fail('INVALID_REQUEST', `old_size must be at most size, and size at most the log's, which is ${state.size}`)
    }
    return { old_size, size, proof: (await prover.consistency(old_size, size)).map(toBase64) }
  },
} satisfies Partial<Handlers>

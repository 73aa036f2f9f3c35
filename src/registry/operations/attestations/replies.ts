// Filing replies to attestations, and reading them back.
import { LIMITS } from '../../../protocol/limits.ts'
import type { ReplyView } from '../../../protocol/routes/replies.ts'
import { toTime, UNDISCLOSED } from '../../../protocol/values.ts'
import { requireAttestation } from '../../../state/evidence-checks.ts'
import { speaksFor } from '../../../state/kinds/replies.ts'
import { requireDelegate } from '../../../state/parties/parties.ts'
import type { Attestation } from '../../../state/rows.ts'
import { forbid, mayReadEntry, maySeeDelegate } from '../../access/access.ts'
import { readEntries } from '../../archive/entries.ts'
import type { Call, Handlers } from '../../call.ts'

/** By log index, for a caller that may read their attestations. */
export async function readReplies({ registry, caller }: Call, indexes: number[]): Promise<Map<number, ReplyView>> {
  const { store, state } = registry
  if (indexes.length === 0) return new Map()
  const [stored, annexes] = await Promise.all([readEntries(store, indexes), store.annexesAt(indexes)])
  return new Map(
    stored.map(({ index, entry }) => {
      const annex = annexes.get(index)
      const by = mayReadEntry(state, caller, entry) ? entry.by : UNDISCLOSED
      return [index, { log_index: index, by, logged_at: toTime(entry.at), text: annex ? JSON.parse(annex).text : null }]
    }),
  )
}

export const mayReply = ({ registry, caller }: Call, { delegate_id, replies = [] }: Attestation): boolean =>
  replies.length < LIMITS.repliesPerAttestation && speaksFor(registry.state, caller, delegate_id)

export const replyHandlers = {
  fileReply(call, { id, text }) {
    return call.write((transaction) => {
      const { issuer, delegate_id, skill, replies = [] } = requireAttestation(transaction.state, id)
      // The refusal does not name the delegate, which the caller may not know of.
      if (!maySeeDelegate(transaction.state, call.caller, requireDelegate(transaction.state, delegate_id)))
        forbid(call.caller, 'reply to this attestation')
      const log_index = transaction.append({ kind: 'reply', attestation_id: id, issuer, delegate_id, skill }, { text })
      return { id, issuer, log_index, remaining: LIMITS.repliesPerAttestation - replies.length - 1 }
    })
  },
} satisfies Partial<Handlers>

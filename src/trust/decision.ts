// A routing decision as a function of the log. The registry logs what this returns, and an auditor calls it again.
import { sha256, toBase64url } from '#platform'
import type { EntryBody } from '../protocol/entries.ts'
import type { DecisionQuery } from '../protocol/rankings.ts'
import { requireParty } from '../state/parties.ts'
import { requireSkill } from '../state/skills.ts'
import type { State } from '../state/state.ts'
import type { Ranker } from './index.ts'

export interface Occasion {
  query: DecisionQuery
  by: string
  at: number
  /** The committed log that the pick is made from. Only decisions lie between it and this one. */
  log_size: number
  root: Uint8Array
}

/** `state` is the state just before the decision's own entry; `ranker` reads that state, or the one at `log_size`. */
export function makeDecision(state: State, ranker: Ranker, occasion: Occasion): EntryBody<'decision'> {
  const { query, by, at, log_size, root } = occasion
  requireSkill(state, query.skill)
  const seed = sha256(`vouchlog decision\n${toBase64url(root)}\n${state.size}`)
  const { delegate_id, fallbacks, basis } = ranker.choose(query, { time: at, asker: requireParty(state, by), seed })
  const { policy_index } = state.settings
  return { kind: 'decision', query, log_size, policy_index, seed: toBase64url(seed), delegate_id, fallbacks, basis }
}

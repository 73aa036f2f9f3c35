// Moves a registry that an earlier release wrote to the current ranking rule, by one logged entry.
import { DEFAULT_POLICY, type Policy, type Rule1Policy } from '../protocol/stored/policy.ts'
import { isUnderRule1 } from '../ranking/rule-in-force.ts'
import type { Party } from '../state/rows.ts'
import type { Ledger } from './ledger/ledger.ts'
import type { Store } from './ports.ts'
import { missingPostings } from './search/contract-index.ts'

const RULE_1_ALARM_ODDS = 300

export interface Upgrade {
  from_rule: number
  to_rule: number
  log_index: number
}

/** The operator's settings carry over. Odds left at the old default were never a choice, and follow the new one. */
function carriedOver({ optimism: _, ...kept }: Rule1Policy): Policy {
  const alarm_odds = kept.alarm_odds === RULE_1_ALARM_ODDS ? DEFAULT_POLICY.alarm_odds : kept.alarm_odds
  return { ...kept, rule: DEFAULT_POLICY.rule, alarm_odds, scales: [] }
}

/** Returns undefined if the log needs no upgrade, or if another replica made it first. */
export async function upgradeRule(ledger: Ledger, store: Store): Promise<Upgrade | undefined> {
  if (!isUnderRule1(ledger.state)) return undefined
  // The first admin may be suspended, but no admin can change its own status, so one is always active.
  const admin = ledger.state.parties.values.find(({ role, status }) => role === 'admin' && status === 'active') as Party
  return ledger.write({
    by: admin.id,
    batching: 'alone',
    async apply(transaction) {
      const old = transaction.state.settings.policy
      if (old.rule !== 1) return undefined
      transaction.postings = await missingPostings(store, ledger.state)
      const policy = carriedOver(old)
      return { from_rule: old.rule, to_rule: policy.rule, log_index: transaction.append({ kind: 'policy', policy }) }
    },
  })
}

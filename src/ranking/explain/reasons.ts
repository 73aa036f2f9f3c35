// Why a decision picked as it did, in the words of the rule that made it.
import type { EntryOf } from '../../protocol/stored/entries.ts'

const RULE_1: Record<string, string> = {
  best: 'It ranks first.',
  equal: 'The evidence cannot tell it from the first in the ranking, so they share the load.',
  explore: 'A trial: its evidence is thin, and it may be better than the first in the ranking.',
  check: 'A check: this router has seldom tried it, and what others say of it may be wrong.',
  retry: 'A retry: it has been failing, and would rank first if it has recovered.',
  even: 'No candidate has independent evidence, so it was drawn evenly.',
}

const RULE_2: Record<string, string> = {
  best: 'It ranks first.',
  equal: 'It has the same evidence as the first in the ranking, so they share the load.',
  expected:
    "More is expected of it on this task than of the first in the ranking, going by the latest results, its earlier versions and this router's fallbacks.",
  explore: 'A trial: the evidence leaves enough room for it to be the best.',
  check:
    "A check: it may be the best if others' evidence on it is wrong, and this decision was one of those that doubt such evidence.",
  retry: 'A retry: it has been failing, and has rested long enough that it may have recovered.',
  even: 'No candidate has independent evidence, so it was drawn evenly.',
}

type Decided = Pick<EntryOf<'decision'>, 'basis' | 'expected' | 'query' | 'fallbacks'>

function planReason({ basis, expected, query, fallbacks }: Decided): string {
  if (basis === 'plan' && query.budget_usd !== undefined) return 'Its plan solves the most tasks within the budget.'
  if (basis === 'plan') {
    return fallbacks.length > 0
      ? 'Its plan is the cheapest that is expected to solve as many tasks as the leader does alone.'
      : 'It is the leader, and no cheaper plan is expected to solve as many tasks.'
  }
  if (basis === 'explore' && fallbacks.length > 0)
    return 'A trial: it may make a better plan, and the later steps cover its mistakes.'
  const unknown = expected?.cost_usd === null ? 'Its cost is not known, so there is no plan to weigh. ' : ''
  return unknown + RULE_2[basis]
}

export function reasonFor(rule: number, decided: Decided): string {
  return decided.expected ? planReason(decided) : ((rule === 1 ? RULE_1 : RULE_2)[decided.basis] ?? decided.basis)
}

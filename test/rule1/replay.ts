import { RuleInForce } from '../../src/ranking/rule-in-force.ts'
import { State } from '../../src/state/state.ts'
import { answer } from './golden.ts'

/** Folds a golden log, and yields `[where, what the code answers now, what the release answered]`. */
export async function* replayGolden(entries, questions) {
  const state = new State()
  const rule = new RuleInForce(state)
  const summarise = (...args) => rule.summarise(...args)
  await rule.load(entries[0].policy)
  let next = 0
  for (const entry of entries) {
    // The bounds of a contract are the audit's to apply.
    if (entry.kind === 'decision' && !entry.query.contract_id) {
      const seed = Buffer.from(entry.seed, 'base64url')
      const context = { time: entry.at, asker: state.parties.get(entry.by), seed, latest: state }
      const pick = ({ delegate_id, fallbacks, basis }) => ({ delegate_id, fallbacks, basis })
      yield [`decision:${state.size}`, pick(rule.ranker.choose(entry.query, context)), pick(entry)]
    }
    rule.fold(entry)
    for (; questions[next]?.size === state.size; next++) {
      const { answer: released, ...question } = questions[next]
      yield [JSON.stringify(question), answer({ state, ranker: rule.ranker, summarise }, question), released]
    }
  }
}

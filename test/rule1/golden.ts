// The golden logs: what release 0.1.0 logged under rule 1, and what it answered on the way.
// scripts/make-golden-logs.ts puts the same questions to the release that the tests put to the sealed rule.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { brotliDecompressSync } from 'node:zlib'
import { canonicalJson } from '../../src/protocol/parse.ts'

export const GOLDEN_LOGS = ['scenes', 'edges', 'random', 'large']

export const goldenPath = (name) => fileURLToPath(new URL(`../fixtures/rule1/${name}.json.br`, import.meta.url))

/** `{ leaves, annexes, questions }`. Each question has the `size` of the log when it was asked, and its `answer`. */
export const readGolden = (name) => JSON.parse(brotliDecompressSync(readFileSync(goldenPath(name))).toString())

const sha256 = (text) => createHash('sha256').update(text).digest()
const digest = (value) => sha256(canonicalJson(value)).toString('base64url', 0, 6)

/** The first delegate is there to be read when a test fails. The digest holds every figure, flag, lineage and note. */
export function inBrief({ total, notes, delegates }) {
  const first = delegates[0] ? `${delegates[0].delegate_id} ${delegates[0].trust_score}` : ''
  return { first, digest: digest({ total, notes, delegates }) }
}

function orRefusal(work) {
  try {
    return work()
  } catch (error) {
    if (!error.code) throw error
    return `${error.code}: ${error.message}`
  }
}

const SEEDS = Array.from({ length: 4096 }, (_, n) => sha256(`seed ${n}`))

/** Many more picks than a log has room for, so that the share of each basis is pinned too. */
function picks(ranker, { size, filters, seeds }, context) {
  const pick = (query, n, excludes) =>
    orRefusal(() => {
      const seed = SEEDS[(size * 61 + n) % SEEDS.length]
      const { delegate_id, fallbacks, basis, low } = ranker.choose(query, { ...context, seed, excludes })
      return `${delegate_id} ${fallbacks} ${basis} ${low}`
    })
  return [
    ...Array.from({ length: seeds }, (_, n) => pick(filters, n)),
    pick({ ...filters, explore: false, exclude: filters.delegates?.slice(0, 2) }, 0),
    pick(filters, 0, ({ delegate_id, cost_per_call_usd }) => (cost_per_call_usd > 0.03 ? undefined : delegate_id)),
  ]
}

export function answer({ state, ranker, summarise }, question) {
  const { time, asker, filters, limit, summary } = question
  if (summary) {
    return digest(orRefusal(() => summarise(state, { ...summary, delegate: state.parties.get(summary.delegate) })))
  }
  const context = { time, asker: state.parties.get(asker), latest: state, offset: 0, limit }
  const ranking = ranker.rank(filters, context)
  const found = ranker.search(filters, { ...context, offset: 1 }, (id) => !id.endsWith('2'))
  const page = ranker.rank(filters, { ...context, offset: 2, limit: 1 })
  return {
    ranking: inBrief(ranking),
    pages: digest([found, page, ranking.valid_until]),
    picks: digest(picks(ranker, question, context)),
  }
}

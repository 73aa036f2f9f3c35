// A file's hash confirms a guess at the file, and so can give away secret results that have few possible values.
import { groupBy, sumOf } from '../../ranking/collections.ts'
import type { ImportedClaim, ResultsFile } from '../claims/build.ts'
import { listed } from '../errors.ts'

/** More than can be tried, with room for a guesser who knows which tasks are hard. */
const ENOUGH_BITS = 128
/** A measured cost or time has about three digits that cannot be foreseen. */
const BITS_PER_AMOUNT = 10
/** These tools write random ids, exact times or the model's answers. */
const UNGUESSABLE = new Set<ResultsFile['format']>([
  'lm-eval',
  'lm-eval-samples',
  'inspect',
  'promptfoo',
  'harbor',
  'terminal-bench',
])

/** The entropy of the results, for someone who knows the tasks and how often each score occurs. */
function bitsOf({ task_results = [] }: ImportedClaim): number {
  const byScore = [...groupBy(task_results, ({ score }) => score).values()]
  const amounts = new Set(task_results.map(({ cost_usd, latency_ms }) => `${cost_usd} ${latency_ms}`))
  const scoreBits = sumOf(byScore, ({ length }) => length * Math.log2(task_results.length / length))
  return scoreBits + BITS_PER_AMOUNT * Math.max(0, amounts.size - 1)
}

/** A warning, if trying every possible file against its hash would find per-task results. */
export function guessableNotes(claims: ImportedClaim[]): string[] {
  const readings = claims.flatMap((claim) =>
    claim.evidence.filter(({ sha256, format }) => sha256 && !UNGUESSABLE.has(format)).map((file) => ({ file, claim })),
  )
  const names = [...groupBy(readings, ({ file }) => file.sha256).values()].flatMap((same) => {
    let bits = 0
    for (const { claim } of same) if (bits < ENOUGH_BITS) bits += bitsOf(claim) / claim.evidence.length
    return bits > 0 && bits < ENOUGH_BITS ? same.map(({ file }) => file.name) : []
  })
  if (names.length === 0) return []
  return [
    `${listed(names)}: the per-task results are few enough to be guessed from the file's hash, which the credential ` +
      'shows. If they are secret, pass --no-file-hash',
  ]
}

export const withoutFileHashes = <C extends ImportedClaim>(claim: C): C => ({
  ...claim,
  evidence: claim.evidence.map(({ sha256: _, ...file }) => file),
})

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

/** The files whose per-task results could be found by trying every possible file against the hash. */
function guessableFiles(claims: ImportedClaim[]): ResultsFile[] {
  const readings = claims.flatMap((claim) =>
    claim.evidence.filter(({ format }) => !UNGUESSABLE.has(format)).map((file) => ({ file, claim })),
  )
  return [...groupBy(readings, ({ file }) => file.sha256).values()].flatMap((same) => {
    let bits = 0
    for (const { claim } of same) if (bits < ENOUGH_BITS) bits += bitsOf(claim) / claim.evidence.length
    return bits > 0 && bits < ENOUGH_BITS ? same.map(({ file }) => file) : []
  })
}

export interface HashOptions {
  /** By default a hash is kept unless it would give away results that are not published. */
  fileHash?: boolean
  publishResults?: boolean
}

export function withoutSecretHashes(
  claims: ImportedClaim[],
  { fileHash, publishResults }: HashOptions,
): { claims: ImportedClaim[]; notes: string[] } {
  const guessable = new Set(fileHash === undefined && !publishResults ? guessableFiles(claims) : [])
  const shown = (file: ResultsFile): ResultsFile => {
    const { sha256: _, ...rest } = file
    return fileHash === false || guessable.has(file) ? rest : file
  }
  const note = `${listed([...guessable].map(({ name }) => name))}: the file's hash is left out of the credentials, because so few per-task results could be guessed from it. To keep it, pass --file-hash`
  return {
    claims: claims.map((claim) => ({ ...claim, evidence: claim.evidence.map(shown) })),
    notes: guessable.size > 0 ? [note] : [],
  }
}

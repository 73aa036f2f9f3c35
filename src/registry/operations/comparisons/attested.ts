// For each benchmark that both sides took, the two attestations that are best compared.
import { fail } from '../../../protocol/errors.ts'
import { wholeOf } from '../../../protocol/partial-runs.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import type { TaskResult } from '../../../protocol/stored/task-results.ts'
import { compareText, groupBy, remembered, sumOf } from '../../../ranking/collections.ts'
import {
  type Match,
  type Pairing,
  pairUp,
  type Run,
  type Sides,
  UNPAIRED,
} from '../../../read-models/comparison/matches.ts'
import {
  compareAge,
  countingAttestations,
  isNearlyAll,
  isSelfClaimed,
  runsOf,
} from '../../../state/attestations/attestations.ts'
import { requireParty, sharesOwner } from '../../../state/parties/parties.ts'
import type { Attestation } from '../../../state/rows.ts'
import { mayReadAttestation, mayReadTaskResults } from '../../access/access.ts'
import { readTaskResults } from '../../archive/task-results.ts'
import type { Call } from '../../call.ts'
import { yieldToEventLoop } from '../../scheduling/slices.ts'
import type { Version } from './versions.ts'

/** For each side and benchmark, only this many attestations are considered, the latest first. */
const CONSIDERED = 8
/** The per-task results that one comparison may read. */
const MOST_RESULTS = 1_000_000

type Candidate = Sides<Attestation>
type Query = Pick<Input<'compare'>, 'skill' | 'benchmark' | 'issuer'>

const laterFirst = (a: Attestation, b: Attestation): number => compareAge(b, a)

/** Those that count for the version, or would if it were live, the latest first. */
function attestationsOf({ registry, caller }: Call, version: Version, query: Query): Attestation[] {
  const { state, ledger } = registry
  const evidence = state.evidence(query.skill).get(version.delegate.id) ?? { series: [] }
  const isAsked = ({ benchmark, issuer }: Attestation): boolean =>
    [undefined, benchmark, wholeOf(benchmark)].includes(query.benchmark) && (query.issuer ?? issuer) === issuer
  return countingAttestations(state, query.skill, evidence, version, ledger.now())
    .filter((attestation) => isAsked(attestation) && mayReadAttestation(state, caller, attestation))
    .sort(laterFirst)
}

const [OWN, INDEPENDENT, SELF_CLAIMED] = [0, 1, 2]

/** As in a ranking, an asker trusts its own owner first. Nobody else can then sway its gate by adding a benchmark. */
function precedenceOf({ registry: { state }, caller }: Call, attestation: Attestation): number {
  if (sharesOwner(state, caller, requireParty(state, attestation.issuer))) return OWN
  return isSelfClaimed(state, attestation) ? SELF_CLAIMED : INDEPENDENT
}

/** By benchmark, the candidates of the best precedence that gives any. */
function candidatesIn(call: Call, attestations: Sides<Attestation[]>): { groups: Candidate[][]; precedence: number } {
  for (const precedence of [OWN, INDEPENDENT, SELF_CLAIMED]) {
    const byBenchmark = (side: Attestation[]): Map<string, Attestation[]> =>
      groupBy(
        side.filter((attestation) => precedenceOf(call, attestation) <= precedence),
        ({ benchmark }) => wholeOf(benchmark),
      )
    const olds = byBenchmark(attestations.old)
    const groups = [...byBenchmark(attestations.new)]
      .sort(([a], [b]) => compareText(a, b))
      .map(([benchmark, news]) =>
        news
          .slice(0, CONSIDERED)
          .flatMap((newer) => (olds.get(benchmark) ?? []).slice(0, CONSIDERED).map((old) => ({ old, new: newer })))
          .filter((candidate) => candidate.old !== candidate.new),
      )
      .filter(({ length }) => length > 0)
    if (groups.length > 0) return { groups, precedence }
  }
  return { groups: [], precedence: SELF_CLAIMED }
}

const hasOneIssuer = (candidate: Candidate): boolean => candidate.old.issuer === candidate.new.issuer
const hasResults = (candidate: Candidate): boolean => !!candidate.old.results_digest && !!candidate.new.results_digest

function setsDiffer({ old, new: newer }: Candidate): boolean {
  if (old.benchmark !== newer.benchmark) return true
  return old.task_set !== undefined && newer.task_set !== undefined && old.task_set !== newer.task_set
}

const isListable = ({ caller }: Call, candidate: Candidate): boolean =>
  [candidate.old, candidate.new].every((one) => mayReadTaskResults(caller, one))

/** An issuer could otherwise attest results of its own making, and read another's secret ones from the totals. */
const mayPair = (call: Call, candidate: Candidate): boolean =>
  hasResults(candidate) && (hasOneIssuer(candidate) || isListable(call, candidate))

/** Of those with nearly the most tasks, one from a single issuer, and then the first, which is the latest. */
function bestOf(candidates: Candidate[], tasksOf: (candidate: Candidate) => number): Candidate {
  const most = Math.max(...candidates.map(tasksOf))
  const largest = candidates.filter((candidate) => isNearlyAll(tasksOf(candidate), most))
  return largest.find(hasOneIssuer) ?? (largest[0] as Candidate)
}

function whyUnpaired(call: Call, candidate: Candidate): string {
  if (!hasResults(candidate)) return 'an attestation has no per-task results'
  if (!mayPair(call, candidate)) return 'the per-task results are from two issuers, and are not published'
  return 'the two share no task, or their per-task results are not kept'
}

function runOf({ registry: { state } }: Call, attestation: Attestation, version: Version): Run {
  const { id, issuer, quality_score, sample_size, cost_per_call_usd, latency_p50_ms } = attestation
  const origin = { source: issuer, attestation_id: id, runs: runsOf(state, attestation, version) }
  return { origin, score: quality_score, tasks: sample_size, cost_usd: cost_per_call_usd, latency_ms: latency_p50_ms }
}

/** One side's latest attestation of the best precedence, for when the other has nothing like it. */
export function attestedAlone(
  call: Call,
  version: Version,
  query: Query,
): { run: Run; benchmark?: string } | undefined {
  const [best] = attestationsOf(call, version, query).sort((a, b) => precedenceOf(call, a) - precedenceOf(call, b))
  return best && { run: runOf(call, best, version), benchmark: best.benchmark }
}

/** By benchmark, the old side's latest whole run where the issuers that measured the new side did not measure it. */
export function skippedRuns(call: Call, old: Version, query: Query, matches: Match[]): Map<string, Run> {
  const issuers = new Set(matches.map((match) => match.new.origin.source))
  const taken = new Set(matches.map(({ benchmark }) => benchmark))
  const skipped = new Map<string, Run>()
  for (const attestation of attestationsOf(call, old, query)) {
    const { benchmark, issuer } = attestation
    if (benchmark === wholeOf(benchmark) && issuers.has(issuer) && !taken.has(benchmark))
      remembered(skipped, benchmark, () => runOf(call, attestation, old))
  }
  return skipped
}

async function matchAmong(call: Call, candidates: Candidate[], versions: Sides<Version>): Promise<Match> {
  const { store } = call.registry
  const read = new Map<Attestation, Promise<TaskResult[] | undefined>>()
  const resultsOf = async (attestation: Attestation): Promise<TaskResult[]> =>
    (await remembered(read, attestation, () => readTaskResults(store, attestation))) ?? []
  const pairingOf = async (candidate: Candidate): Promise<Pairing> =>
    pairUp({ old: await resultsOf(candidate.old), new: await resultsOf(candidate.new) })

  const shared = new Map<Candidate, number>()
  for (const candidate of candidates.filter((one) => mayPair(call, one))) {
    const { length } = (await pairingOf(candidate)).pairs
    if (length > 0) shared.set(candidate, length)
    await yieldToEventLoop()
  }
  const onOneSet = candidates.filter((candidate) => !setsDiffer(candidate))
  const best =
    shared.size > 0
      ? bestOf([...shared.keys()], (candidate) => shared.get(candidate) as number)
      : bestOf(onOneSet.length > 0 ? onOneSet : candidates, (one) => Math.min(one.old.sample_size, one.new.sample_size))

  const pairing = shared.size > 0 ? await pairingOf(best) : UNPAIRED
  const notes = [
    shared.size === 0 && `Only means are compared, because ${whyUnpaired(call, best)}.`,
    shared.size === 0 && setsDiffer(best) && 'The means are on different sets of tasks, which may not be equally hard.',
    !hasOneIssuer(best) && 'The two were measured by different issuers, whose methods may differ.',
  ].filter((note) => note !== false)
  return {
    benchmark: best.new.benchmark && wholeOf(best.new.benchmark),
    old: runOf(call, best.old, versions.old),
    new: runOf(call, best.new, versions.new),
    ...pairing,
    isListable: isListable(call, best),
    notes,
  }
}

export async function attestedMatches(call: Call, versions: Sides<Version>, query: Query): Promise<Match[]> {
  const attestations = {
    old: attestationsOf(call, versions.old, query),
    new: attestationsOf(call, versions.new, query),
  }
  const { groups, precedence } = candidatesIn(call, attestations)
  const toRead = groups.flat().flatMap((one) => (mayPair(call, one) ? [one.old, one.new] : []))
  if (sumOf([...new Set(toRead)], ({ sample_size }) => sample_size) > MOST_RESULTS) {
    fail('TOO_LARGE', `a comparison reads at most ${MOST_RESULTS} per-task results: name a benchmark or an issuer`)
  }
  const matches: Match[] = []
  for (const candidates of groups) matches.push(await matchAmong(call, candidates, versions))
  if (precedence === SELF_CLAIMED)
    matches[0]?.notes.push("These results are self_claimed: their issuer has a delegate's owner.")
  return matches
}

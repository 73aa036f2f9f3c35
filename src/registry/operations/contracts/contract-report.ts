// A contract's report: the violations under it, and the exposure that its decisions reserved and realised.

import { expectedExposure, exposureByWindow } from '../../../contracts/rules/exposure.ts'
import { VIOLATION_CODES } from '../../../protocol/contracts.ts'
import { fail } from '../../../protocol/errors.ts'
import type { ContractReport } from '../../../protocol/routes/contracts.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import type { FoundViolation } from '../../../protocol/routes/lineage.ts'
import { decisionId, type EntryOf } from '../../../protocol/stored/entries.ts'
import { toInstant, toTime } from '../../../protocol/values.ts'
import { clockCorrections, timeAsRead } from '../../../state/log-time.ts'
import { countingTest } from '../../../state/observations/corrections.ts'
import { firstIndexOf, isReport, type LoggedReport } from '../../../state/observations/logged.ts'
import { resultOf } from '../../../state/observations/results.ts'
import { isVoid, requireParty } from '../../../state/parties/parties.ts'
import type { RegisteredContract } from '../../../state/rows.ts'
import { readEntries, search, sizeAtTime } from '../../archive/entries.ts'
import { DEFAULT_PAGE } from '../../archive/paging.ts'
import type { Registry } from '../../registry.ts'
import { storedIndexKeys } from '../../search/index-keys.ts'
import { violationsIn } from '../audit/hops.ts'

const MAX_ENTRIES = 500_000

interface Exposure {
  at: number
  reserved: number
  /** Absent until the task has been scored. */
  realised?: number
}

/** Adds up a contract's entries, newest first, so that a correction is met before what it corrects. */
class ContractTotals {
  reports = 0
  violated = 0
  readonly codes = new Map<string, number>()
  readonly violations: ContractReport['violations'] = []
  readonly exposures: Exposure[] = []
  readonly #limit: number
  /** The last score of each decision, by its id or else by its router, task and delegate. */
  readonly #scores = new Map<string, number>()

  constructor(limit: number) {
    this.#limit = limit
  }

  score({ index, entry }: LoggedReport): void {
    const { score } = resultOf(entry, index)
    const key = entry.decision_id ?? `${entry.by}\n${entry.task_id}\n${entry.delegate_id}`
    if (score !== undefined && !this.#scores.has(key)) this.#scores.set(key, score)
  }

  report({ index, entry }: LoggedReport, violations: FoundViolation[]): void {
    this.reports++
    if (violations.length === 0) return
    for (const { code } of violations) this.codes.set(code, (this.codes.get(code) ?? 0) + 1)
    if (++this.violated > this.#limit) return
    const { task_id, delegate_id, by, at } = entry
    this.violations.push({ task_id, delegate_id, reported_by: by, log_index: index, at: toTime(at), violations })
  }

  decision(index: number, { by, at, query, delegate_id, exposure = 0 }: EntryOf<'decision'>): void {
    const key = [decisionId(index), `${by}\n${query.task_id}\n${delegate_id}`].find((one) => this.#scores.has(one))
    const realised = key === undefined ? undefined : expectedExposure(query.damage ?? 0, this.#scores.get(key))
    this.#scores.delete(key ?? '')
    this.exposures.push({ at, reserved: exposure, realised })
  }
}

function exposureOf({ terms: { max_ete } }: RegisteredContract, exposures: Exposure[]): ContractReport['exposure'] {
  if (!max_ete) return []
  const reserved = exposures.map(({ at, reserved }) => ({ at, amount: reserved }))
  const realised = exposures.map(({ at, reserved, realised }) => ({ at, amount: realised ?? reserved }))
  const expected = exposureByWindow(max_ete, reserved)
  return exposureByWindow(max_ete, realised).map(({ period, window = null, limit, amount, exceeded }, position) => {
    return { period, window, limit, reserved: expected[position]?.amount as number, realised: amount, exceeded }
  })
}

/** The indexes of the reports that still count. A correction may name another contract, so it has to be looked up. */
async function uncorrected({ store, state }: Registry, reports: LoggedReport[], size: number): Promise<Set<number>> {
  const latest = new Map(reports.map((report) => [firstIndexOf(report), report.index]))
  const known = new Map(
    storedIndexKeys(state).flatMap((terms) =>
      reports.map(({ index, entry }) => [terms.report(entry.by, entry), index]),
    ),
  )
  const postings = await store.lookUp([...known.keys()])
  const later = postings.flatMap(([term, index]) => (index > (known.get(term) as number) && index < size ? index : []))
  for (const report of (await readEntries(store, later)).filter(isReport)) {
    const { index, entry } = report
    const first = firstIndexOf(report)
    if (index > (latest.get(first) ?? index) && !isVoid(requireParty(state, entry.by), entry.at, index))
      latest.delete(first)
  }
  return new Set(latest.values())
}

export async function reportOn(
  registry: Registry,
  contract: RegisteredContract,
  { since, until, limit = DEFAULT_PAGE }: Input<'contractReport'>,
): Promise<ContractReport> {
  const { store, state } = registry
  const { id } = contract
  const { size } = state
  const from = since === undefined ? contract.log_index : await sizeAtTime(store, state, toInstant(since) - 1, size)
  const to = until === undefined ? size : await sizeAtTime(store, state, toInstant(until), size)
  const totals = new ContractTotals(limit)
  const counts = countingTest(state)
  const indexKeys = storedIndexKeys(state)
  const terms = indexKeys.flatMap((keys) => [keys.contract('decision', id), keys.contract('observation', id)])
  let read = 0
  // Scores come late, so reports are read past `until`.
  for await (const found of search(store, terms, { from, to: size, newestFirst: true })) {
    read += found.length
    if (read > MAX_ENTRIES) fail('TOO_LARGE', `over ${MAX_ENTRIES} entries are under this contract: give a later since`)
    const latest = found.filter(isReport).filter(({ index, entry }) => entry.contract_id === id && counts(index, entry))
    const counting = await uncorrected(registry, latest, size)
    for (const { index, entry } of found) {
      if (entry.kind === 'decision' && entry.query.contract_id === id && index < to)
        totals.decision(index, { ...entry, at: timeAsRead(clockCorrections(state), entry.at, index) })
      if (entry.kind !== 'observation' || !counting.has(index)) continue
      const report = { index, entry }
      const first = firstIndexOf(report)
      totals.score(report)
      if (from <= first && first < to) totals.report(report, violationsIn(state, report, contract.terms))
    }
  }
  const { reports, violated, violations, codes, exposures } = totals
  return {
    id,
    decisions: exposures.length,
    reports,
    violated,
    by_code: VIOLATION_CODES.map((code) => ({ code, count: codes.get(code) ?? 0 })).filter(({ count }) => count > 0),
    violations,
    currency: contract.terms.max_ete?.currency ?? null,
    exposure: exposureOf(contract, exposures.reverse()),
    unscored: exposures.filter(({ realised }) => realised === undefined).length,
    log_size: size,
  }
}

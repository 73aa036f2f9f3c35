// What a ranking's reader should know beyond its order.

import { quote } from '../../protocol/errors.ts'
import { wholeOf } from '../../protocol/partial-runs.ts'
import type { Filters, Scale as ScaleName } from '../../protocol/rankings.ts'
import { LIVE, type Scale } from '../rule2/evidence/owners.ts'
import type { Cells } from '../rule2/offsets/cells.ts'
import type { Coverage } from '../rule2/offsets/coverage.ts'
import type { Scales } from '../rule2/offsets/scales.ts'
import { benchmarkOf } from '../rule2/offsets/task-sets.ts'

const NAMED = 5

const listed = (names: string[]): string =>
  names.slice(0, NAMED).join(', ') + (names.length > NAMED ? ` and ${names.length - NAMED} more` : '')

const describeBenchmark = (benchmark: string): string =>
  benchmark === '' ? 'attestations without a benchmark' : `the benchmark ${quote(benchmark)}`

function describeFamily(family: string, { taskSets }: Coverage): string {
  if (family === LIVE) return "routers' work"
  const benchmark = benchmarkOf(family)
  const isCommonest = family === taskSets.familyOf({ benchmark })
  return (isCommonest ? '' : 'another set of tasks of ') + describeBenchmark(benchmark)
}

const distinct = (names: string[]): string[] => [...new Set(names)].sort()

export function noEvidenceNote(hasOwn: boolean, hasLapsed: boolean): string {
  const why = hasOwn
    ? 'What has been reported comes from the delegates themselves or from parties with the same owner, so it is self_claimed and weighs nothing for other owners. If an owner is wrong, an admin can change it.'
    : hasLapsed
      ? "What has been reported holds no score that counts: see each delegate's `lineage`."
      : "A card's own figures weigh nothing."
  return `No delegate here has independent evidence, so the order means nothing. ${why} Have a router with another owner report observations, or an issuer with another owner attest them.`
}

export function nameOfScale({ anchor }: Scales, pinned: string | undefined): ScaleName | undefined {
  if (anchor === undefined) return undefined
  if (anchor === LIVE) return { source: 'observations', benchmark: null, pinned: false }
  const benchmark = benchmarkOf(anchor)
  return { source: 'attestations', benchmark: benchmark || null, pinned: benchmark === pinned }
}

/** The benchmarks that only one delegate took, beside a shared one. */
function setAsideIn(coverage: Coverage, delegates: Iterable<Cells>): string[] {
  if (![...coverage.families.keys()].some((family) => coverage.isLone(family))) return []
  const families = new Set<string>()
  for (const { current: cells } of delegates) {
    const comparable = coverage.comparable(cells)
    if (comparable !== cells) for (const cell of cells) if (!comparable.includes(cell)) families.add(cell.scale.family)
  }
  return [...families].sort()
}

/** Names the work that is taken at face value beside other evidence. */
function untiedWork(scales: Scales, setAside: string[]): string[] {
  const { coverage, anchor } = scales
  const all = [...coverage.families.values()].flatMap((family) => [...family.scales.keys()])
  const hasOwnNote = (family: string): boolean => setAside.includes(family) || scales.unlinkedSets.wholes.has(family)
  const untied = all.length > 1 ? all.filter((scale) => !scales.isTied(scale) && !hasOwnNote(scale.family)) : []
  const isAnyRouterTied = anchor === LIVE || all.some((scale) => scale.family === LIVE && scales.isTied(scale))
  const describe = ({ family, owner }: Scale): string =>
    family === LIVE && isAnyRouterTied ? `the work of ${quote(owner)}` : describeFamily(family, coverage)
  return distinct(untied.map(describe))
}

export function scaleNotes(scales: Scales, pinned: string | undefined, delegates: Iterable<Cells>): string[] {
  const setAside = setAsideIn(scales.coverage, delegates)
  const names = untiedWork(scales, setAside)
  const lone = distinct(setAside.map((family) => describeFamily(family, scales.coverage)))
  const unlinked = [...scales.unlinkedSets.wholes.keys()].filter((family) => !setAside.includes(family))
  const varying = distinct(unlinked.map((family) => describeBenchmark(wholeOf(benchmarkOf(family)))))
  return [
    pinned !== undefined &&
      !nameOfScale(scales, pinned)?.pinned &&
      `The policy pins the scale of the benchmark ${quote(pinned)}, but no attestation on it counts.`,
    names.length > 0 &&
      `Fewer than two shared delegates link ${listed(names)} to the other evidence, so scores are compared as if the work were equally hard. Measure two or more delegates on both to link them.`,
    varying.length > 0 &&
      `Some results on ${listed(varying)} are on another set of tasks than most. One on a smaller set counts as if the tasks that it lacks had failed, and any other as if the sets were equally hard. Measure two or more delegates on both sets to link them.`,
    lone.length > 0 &&
      `Only one delegate took ${listed(lone)}, which therefore changes no score. Measure another on the same work to make it count.`,
  ].filter((note) => note !== false)
}

export function domainNotes({ trust_domain }: Filters, outsiders: number): string[] {
  if (outsiders === 0) return []
  const subject =
    outsiders === 1 ? '1 delegate is left out because it is' : `${outsiders} delegates are left out because they are`
  return [`${subject} not open to the trust domain ${quote(trust_domain)}.`]
}

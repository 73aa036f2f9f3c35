// What a ranking's reader should know beyond its order.
import { quote } from '../../protocol/errors.ts'
import type { Filters, Scale as ScaleName } from '../../protocol/rankings.ts'
import { LIVE, type Scale } from '../rule2/owners.ts'
import type { Scales } from '../rule2/scales.ts'

const NAMED = 5

const listed = (names: string[]): string =>
  names.slice(0, NAMED).join(', ') + (names.length > NAMED ? ` and ${names.length - NAMED} more` : '')

const describeFamily = (family: string): string =>
  family === LIVE
    ? "routers' work"
    : family === ''
      ? 'attestations without a benchmark'
      : `the benchmark ${quote(family)}`

export function noEvidenceNote(hasOwn: boolean, hasLapsed: boolean): string {
  const why = hasOwn
    ? 'What has been reported comes from the delegates themselves or from parties with the same owner, so it is self_claimed and weighs nothing. If an owner is wrong, an admin can change it.'
    : hasLapsed
      ? 'What has been reported holds no score that counts: see each delegate\'s `lineage`.'
      : "A card's own figures weigh nothing."
  return `No delegate here has independent evidence, so the order means nothing. ${why} Have a router with another owner report observations, or an issuer with another owner attest them.`
}

export function nameOfScale({ anchor }: Scales, pinned: string | undefined): ScaleName | undefined {
  if (anchor === undefined) return undefined
  if (anchor === LIVE) return { source: 'observations', benchmark: null, pinned: false }
  return { source: 'attestations', benchmark: anchor || null, pinned: anchor === pinned }
}

/** The families that fitted offsets tie to the anchor, through delegates that took both. */
function tiedToAnchor(scales: Scales): Set<string | undefined> {
  const tied = new Set([scales.anchor])
  const rows = [...scales.panel.members.values()].map((cells) =>
    cells.map(({ scale }) => scale.family).filter((family) => scales.isLinked(family)),
  )
  for (let size = 0; size < tied.size; ) {
    size = tied.size
    for (const families of rows) if (families.some((family) => tied.has(family))) for (const family of families) tied.add(family)
  }
  return tied
}

/** `setAside` holds the benchmarks that only one delegate took, beside a shared one. */
export function scaleNotes(scales: Scales, pinned: string | undefined, setAside: string[]): string[] {
  const { families } = scales.census
  const tied = tiedToAnchor(scales)
  const apart = [...families.keys()].filter((family) => !tied.has(family) && !setAside.includes(family)).sort()
  const routers: Scale[] = [...(families.get(LIVE)?.scales.keys() ?? [])]
  const strays = routers.length > 1 && tied.has(LIVE) ? routers.filter((scale) => !scales.isLinked(scale)) : []
  const names = [...apart.map(describeFamily), ...strays.map(({ owner }) => `the work of ${quote(owner)}`).sort()]
  return [
    pinned !== undefined &&
      pinned !== scales.anchor &&
      `The policy pins the scale of the benchmark ${quote(pinned)}, but no attestation on it counts.`,
    names.length > 0 &&
      `Fewer than two shared delegates link ${listed(names)} to the other evidence, so scores are compared as if the work were equally hard. Measure two or more delegates on both to link them.`,
    setAside.length > 0 &&
      `Only one delegate took ${listed(setAside.map(describeFamily))}, which therefore changes no score. Measure another on the same work to make it count.`,
  ].filter((note) => note !== false)
}

export function domainNotes({ trust_domain }: Filters, outsiders: number): string[] {
  if (outsiders === 0) return []
  const subject =
    outsiders === 1 ? '1 delegate is left out because it does' : `${outsiders} delegates are left out because they do`
  return [`${subject} not accept work from the trust domain ${quote(trust_domain)}.`]
}

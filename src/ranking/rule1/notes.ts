// What a ranking's reader should know beyond its order.
import { quote } from '../../protocol/errors.ts'
import type { Filters } from '../../protocol/rankings.ts'
import type { Assessment } from './assess.ts'
import { isIndependent } from './dossier.ts'
import type { Pool } from './pool.ts'
import { LIVE } from './sources.ts'

const NAMED = 5

const listed = (names: string[]): string =>
  names.slice(0, NAMED).join(', ') + (names.length > NAMED ? ` and ${names.length - NAMED} more` : '')

const describeFamily = (family: string): string =>
  family === LIVE
    ? "routers' work"
    : family === ''
      ? 'attestations without a benchmark'
      : `the benchmark ${quote(family)}`

export function noEvidenceNote(rows: Assessment[]): string {
  const hasOwn = rows.some(({ dossier }) => !dossier.readings.every(isIndependent))
  const hasLapsed = rows.some(({ dossier }) => dossier.evidence.series.length + dossier.standings.length > 0)
  const why = hasOwn
    ? 'What has been reported comes from the delegates themselves or from parties with the same owner, so it is self_claimed and weighs nothing. If an owner is wrong, an admin can change it.'
    : hasLapsed
      ? 'What has been reported holds no score that still counts: see `lineage.excluded`.'
      : "A card's own figures weigh nothing."
  return `No delegate here has independent evidence, so the order means nothing. ${why} Have a router with another owner report observations, or an issuer with another owner attest them.`
}

export function scaleNotes({ difficulties }: Pool): string[] {
  const { families, routers } = difficulties.unlinked
  const names = [...families.map(describeFamily), ...routers.map((owner) => `the work of ${quote(owner)}`)]
  if (names.length === 0) return []
  return [
    `No shared delegate links ${listed(names)} to the other evidence, so scores are compared as if the work were equally hard. Measure two or more delegates on both to link them.`,
  ]
}

export function domainNotes({ trust_domain }: Filters, outsiders: number): string[] {
  if (outsiders === 0) return []
  const subject =
    outsiders === 1 ? '1 delegate is left out because it does' : `${outsiders} delegates are left out because they do`
  return [`${subject} not accept work from the trust domain ${quote(trust_domain)}.`]
}

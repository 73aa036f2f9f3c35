// Whether this registry would have heard, if a mirrored credential had been revoked at its source.
import { toTime } from '../../../protocol/values.ts'
import type { Registry } from '../../registry.ts'
import { followingsOf, sourceRecords } from './records.ts'

/** As long as a status list is fresh by default. */
const FRESH_MS = 5 * 60_000

/** Why the revocations of `issuer` at `origin` may not all be here, if the relay has not read them shortly before `time`. */
export async function unheardSince(
  registry: Registry,
  origin: string,
  issuer: string,
  time: number,
): Promise<string | undefined> {
  const times = (await sourceRecords(registry).all()).flatMap((source) => {
    const following = followingsOf(source).find((one) => one.origin === origin && one.issuer === issuer)
    return source.synced.flatMap(([name, at]) => (name === following?.name ? at : []))
  })
  // After a clock correction, a reading must not stay fresh until the time that the wrong clock had shown.
  const last = Math.max(0, ...times.filter((at) => at <= registry.time + FRESH_MS))
  if (last > time - FRESH_MS) return undefined
  const when = last === 0 ? 'has not read' : `has not, since ${toTime(last)}, read`
  return `Revocation was not checked: it was mirrored from ${origin}, and the relay ${when} all of its issuer's revocations there.`
}

// The `follow` section of the relay's file.
import { z } from 'zod'
import { type Environment, requireUrl, secretIn } from '../../config/file.ts'
import { normalLogKey } from '../../log/succession.ts'
import { policyOfWitnesses } from '../../log/witness-policy.ts'
import { fail, quote, within } from '../../protocol/errors.ts'
import { FOLLOW_LIMITS, type FollowedSource } from '../../protocol/routes/following.ts'
import { Id } from '../../protocol/values.ts'
import type { Job } from '../job.ts'
import { followJob } from './job.ts'

const Names = (most: number): z.ZodRecord<typeof Id, typeof Id> =>
  z.record(Id, Id).refine((names) => Object.keys(names).length <= most, `may have at most ${most} names`)

const Followed = z.strictObject({
  url: z.string().trim().max(FOLLOW_LIMITS.url),
  log_key: z.string(),
  api_key_env: z.string().optional(),
  issuers: Names(FOLLOW_LIMITS.issuers),
  aliases: Names(FOLLOW_LIMITS.aliases).nullish(),
  witnesses: z.array(z.string()).optional(),
  quorum: z.union([z.number(), z.string()]).optional(),
})
export type Followed = z.infer<typeof Followed>

export const FollowSection = z.array(Followed).max(FOLLOW_LIMITS.sources).nullish()

/** The one spelling of a source's address, which names its job. */
export function sourceUrl(place: string, text: string): string {
  requireUrl(place, text)
  const { origin, pathname, search, hash } = new URL(text)
  if (search + hash !== '') fail('INVALID_FILE', `${place}: must be the registry's address, with no query or fragment`)
  return origin + pathname.replace(/\/+$/, '')
}

const pairsOf = (names: Followed['aliases']): FollowedSource['aliases'] =>
  Object.entries(names ?? {}).map(([name, id]) => ({ name, id }))

export function followedSources(section: z.infer<typeof FollowSection>): FollowedSource[] {
  const keys = new Set<string>()
  return (section ?? []).map((followed, position) => {
    const place = `follow[${position}]`
    const log_key = within(`${place}.log_key`, () => normalLogKey(followed.log_key))
    if (keys.has(log_key))
      fail('INVALID_FILE', `${place}: an earlier item has this log_key: list all its issuers there`)
    keys.add(log_key)
    const issuers = pairsOf(followed.issuers)
    if (issuers.length === 0) fail('INVALID_FILE', `${place}.issuers: name at least one, as { their-id: our-id }`)
    const shared = issuers.find(({ id }, at) => issuers.findIndex((other) => other.id === id) < at)
    if (shared) fail('INVALID_FILE', `${place}.issuers: two issuers cannot both be ${quote(shared.id)} here`)
    return { url: sourceUrl(`${place}.url`, followed.url), log_key, issuers, aliases: pairsOf(followed.aliases) }
  })
}

export const followJobs = (section: z.infer<typeof FollowSection>, env: Environment): Job[] =>
  followedSources(section).map((source, position) => {
    const place = `follow[${position}]`
    const { api_key_env, witnesses, quorum } = (section as Followed[])[position] as Followed
    const isWitnessed = (witnesses ?? quorum) !== undefined
    const policy = isWitnessed
      ? within(`${place}.witnesses`, () => policyOfWitnesses(witnesses ?? [], quorum))
      : undefined
    return followJob(source, secretIn(env, `${place}.api_key_env`, api_key_env), policy)
  })

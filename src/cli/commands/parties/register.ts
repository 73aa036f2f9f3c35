// Every card is read and checked before the first is published.
import { addsNothing, parseCard, planRegistration, type Registration } from '../../../a2a/registration.ts'
import type { Client } from '../../../client/client.ts'
import { DID_KEY_PREFIX, didKey, didKeyToJwk } from '../../../credentials/keys.ts'
import { fail, LdpError, quote } from '../../../protocol/errors.ts'
import type { IdentityCard } from '../../../protocol/ldp/documents.ts'
import { parse } from '../../../protocol/parse.ts'
import { type Input, ROUTES } from '../../../protocol/routes/index.ts'
import type { Principal } from '../../../protocol/routes/parties.ts'
import type { PublicJwk } from '../../../protocol/stored/claims.ts'
import { Id } from '../../../protocol/values.ts'
import type { JsonOption } from '../../command.ts'
import { connect, listAll } from '../../connect.ts'
import { naming } from '../../input.ts'
import { readPublicKey } from '../../key-files.ts'
import { note, show, table } from '../../output.ts'
import { fetchCard, isUrl, readCardFile } from './card-source.ts'

export interface RegisterOptions extends JsonOption {
  id?: string
  modelVersion?: string
  skill?: string[]
  owner?: string
  key?: string
  replace?: boolean
}

type Context = { client: Client; me: Principal; options: RegisterOptions }

interface Plan extends Registration {
  delegate_id: string
  source: string
  existing?: IdentityCard
  party?: Principal
}

async function readKey(key: string): Promise<string> {
  return didKey(key.startsWith(DID_KEY_PREFIX) ? didKeyToJwk(key) : ((await readPublicKey(key)) as PublicJwk))
}

async function lookUp(client: Client, id: string): Promise<Pick<Plan, 'existing' | 'party'>> {
  try {
    const party = await client.getPrincipal({ id })
    if (party.role === 'delegate' && party.status === 'removed') return {}
    if (party.role === 'delegate') return { party, existing: await client.getCard({ id }) }
    return fail(
      'CONFLICT',
      `the id ${quote(id)} belongs to a party whose role is ${party.role}: choose another with --id`,
    )
  } catch (error) {
    if (error instanceof LdpError && error.status === 404) return {}
    throw error
  }
}

async function plan({ client, me, options }: Context, source: string, earlier: Plan[]): Promise<Plan> {
  const parsed = parseCard(await (isUrl(source) ? fetchCard(source) : readCardFile(source)))
  const delegate_id = parse(Id, options.id ?? parsed.id, "the id (--id, else the card's name)")
  const isOwn = me.role === 'delegate'
  if (isOwn && delegate_id !== me.id) {
    fail(
      'FORBIDDEN',
      `this key may publish only the card of ${quote(me.id)}, not ${quote(delegate_id)}: give that as --id`,
    )
  }
  const duplicate = earlier.find((other) => other.delegate_id === delegate_id)
  if (duplicate)
    fail('CONFLICT', `${duplicate.source} has the id ${quote(delegate_id)} too: register each with its own --id`)
  const { existing, party } = await lookUp(client, delegate_id)
  const idIsChosen =
    isOwn ||
    options.id !== undefined ||
    (!isUrl(source) && parsed.members.delegate_id === delegate_id && parsed.format === 'ldp')
  const { card, ...found } = await planRegistration(parsed, delegate_id, { ...options, idIsChosen }, existing)
  // Only an admin assigns skills; a delegate lists them on its card.
  const unlisted = [...new Set(options.skill)].filter((skill) => !card.capabilities.some(({ name }) => name === skill))
  if (isOwn) card.capabilities.push(...unlisted.map((name) => ({ name })))
  const domain = card.trust_domain?.name
  if (party && domain !== undefined && domain !== party.trust_domain && !isOwn && !options.replace) {
    fail(
      'CONFLICT',
      `it would move ${quote(delegate_id)} from the trust domain ${quote(party.trust_domain)} to ${quote(domain)}: add --replace to allow that`,
    )
  }
  const checked = parse(ROUTES.putCard.input, { ...card, delegate_id }, 'the card')
  return { ...found, card: checked, delegate_id, source, existing, party }
}

async function publish({ client, me, options }: Context, planned: Plan): Promise<string> {
  const { delegate_id: id, card, existing, party } = planned
  const assigned = party?.assigned_skills ?? []
  const isStale = !existing || !addsNothing(card, existing, assigned)
  if (isStale) await client.putCard({ ...card, delegate_id: id })
  const skills = [...new Set([...assigned, ...(me.role === 'admin' ? (options.skill ?? []) : [])])]
  const amends = skills.length > assigned.length || (options.owner !== undefined && options.owner !== party?.owner)
  if (amends) await client.amend({ id, skills, owner: options.owner })
  return !existing ? 'registered' : isStale || amends ? 'updated' : 'unchanged'
}

/** Ids differ by case, and a card's name often has a capital that the id in a file of results lacks. */
async function lookalikeNotes(client: Client, id: string): Promise<string[]> {
  const found = await listAll(client.listDelegates, { search: id } as Input<'listDelegates'>, (page) => page.delegates)
  return found
    .filter((other) => other.id !== id && other.id.toLowerCase() === id.toLowerCase())
    .map(
      (other) =>
        `it is a new delegate, and has none of the evidence of ${quote(other.id)}, whose id differs only in case: ` +
        'if they are one agent, register the card with that as --id, and `vouchlog withdraw` this one',
    )
}

export async function register(sources: string[], given: RegisterOptions): Promise<void> {
  if (given.id !== undefined && sources.length > 1)
    fail('INVALID_REQUEST', '--id names one agent: give one card with it')
  for (const skill of given.skill ?? []) parse(Id, skill, '--skill')
  parse(Id.optional(), given.owner, '--owner')
  const options = { ...given, key: given.key === undefined ? undefined : await naming('--key', readKey(given.key)) }
  const client = await connect()
  const me = await client.whoami()
  if (me.role !== 'admin' && (me.role !== 'delegate' || options.owner !== undefined)) {
    fail(
      'FORBIDDEN',
      `an admin registers delegates and sets their owners, and a delegate publishes its own card; this key's role is ${me.role}`,
    )
  }
  const plans: Plan[] = []
  for (const source of new Set(sources)) {
    const place = source.replace(/^(https?:\/\/)[^/]*@/i, '$1')
    plans.push(await naming(place, plan({ client, me, options }, source, plans)))
  }

  const results = []
  for (const planned of plans) {
    const { delegate_id, source, signature, notes } = planned
    const result = await naming(source, publish({ client, me, options }, planned))
    const { model_version, skills = [], endpoint, trust_domain } = await client.getPrincipal({ id: delegate_id })
    if (!planned.party) notes.push(...(await lookalikeNotes(client, delegate_id)))
    if (skills.length === 0) notes.push('it has no skills, so it is in no ranking: add --skill')
    results.push({ delegate_id, result, model_version, skills, endpoint, trust_domain, signature, source, notes })
  }
  const rows = results.map((item) => [
    item.delegate_id,
    item.result,
    item.model_version,
    item.trust_domain,
    item.signature.replace('_', ' '),
    item.skills.join(', '),
  ])
  show(options, results, () => table(['DELEGATE', 'RESULT', 'MODEL', 'DOMAIN', 'SIGNATURE', 'SKILLS'], rows))
  note(results.flatMap(({ delegate_id, notes }) => notes.map((text) => `${delegate_id}: ${text}`)))
}

// What registering a card would publish, given what the registry already holds under its id.
import { fail, quote } from '../protocol/errors.ts'
import { IdentityCard } from '../protocol/ldp/documents.ts'
import { canonicalJson, parse, parseJson } from '../protocol/parse.ts'
import { UNSPECIFIED_VERSION } from '../protocol/values.ts'
import { AgentCard, originOf, toIdentityCard } from './agent-card.ts'
import { coveredPart, isSigned } from './signatures.ts'

export interface ParsedCard {
  text: string
  format: 'a2a' | 'ldp'
  members: Record<string, unknown>
  /** The id that the card gives itself. */
  id?: string
}

export interface RegistrationOptions {
  modelVersion?: string
  /** The did:key that must have signed it. */
  key?: string
  /** Replaces whichever agent has the id, and drops its pinned key. */
  replace?: boolean
  /** The id was chosen by the person registering, not by a card from elsewhere. */
  idIsChosen: boolean
}

export interface Registration {
  card: IdentityCard
  signature: 'verified' | 'not_checked' | 'none'
  notes: string[]
}

export function parseCard(text: string): ParsedCard {
  const members = parseJson(text, 'it') as Record<string, unknown> | null
  const has = (name: string): boolean => typeof members === 'object' && members !== null && name in members
  const listsCapabilities = Array.isArray(members?.capabilities) && !has('skills')
  const isLdp =
    listsCapabilities && (has('model_version') || has('delegate_id') || !(has('url') || has('supportedInterfaces')))
  if (listsCapabilities && !isLdp) {
    fail('INVALID_FILE', 'it is an agent card that has no skills: A2A lists them under "skills", not "capabilities"')
  }
  if (!members || !(isLdp || ['skills', 'url', 'supportedInterfaces'].some(has))) {
    fail(
      'INVALID_FILE',
      'it is neither an A2A agent card (with name and skills) nor an LDP identity card (with model_version and capabilities)',
    )
  }
  const id = (isLdp ? members.delegate_id : undefined) ?? members.name
  return { text, format: isLdp ? 'ldp' : 'a2a', members, id: typeof id === 'string' ? id : undefined }
}

function fromLdp({ members }: ParsedCard, { modelVersion, key }: RegistrationOptions): Registration {
  if (key) fail('BAD_SIGNATURE', `it is an LDP identity card, which has no signature, and its key is pinned as ${key}`)
  const { log_index: _index, status: _status, ...stated } = members
  const card = parse(
    IdentityCard,
    { ...stated, model_version: modelVersion ?? stated.model_version },
    'the card',
    'INVALID_FILE',
  )
  // A card cannot pin a key for itself.
  const origin = originOf(card)
  return { card: { ...card, a2a: origin && { card: origin.card } }, signature: 'none', notes: [] }
}

async function fromA2a(
  { text, members }: ParsedCard,
  { modelVersion, key }: RegistrationOptions,
  existing?: IdentityCard,
): Promise<Registration> {
  const { covered, uncovered } = key ? await coveredPart(text, key) : { covered: members, uncovered: [] }
  const version = modelVersion ?? existing?.model_version ?? UNSPECIFIED_VERSION
  const card = toIdentityCard(parse(AgentCard, covered, 'the card', 'INVALID_FILE'), version, key)
  // An agent card cannot state these fields, so they keep their current values.
  card.trust_domain = existing?.trust_domain
  if (version === existing?.model_version) card.weights_fingerprint = existing.weights_fingerprint
  const signature = key ? 'verified' : isSigned(members) ? 'not_checked' : 'none'
  const notes = []
  if (signature === 'not_checked') notes.push("its signature was not checked: give the signer's public key as --key")
  if (uncovered.length > 0) notes.push(`left out, since the signature does not cover it: ${quote(uncovered)}`)
  return { card, signature, notes }
}

const address = (endpoint?: string): string | undefined =>
  endpoint && URL.canParse(endpoint) ? new URL(endpoint).href.replace(/\/$/, '') : endpoint

/** A2A has no agent identifier, so an agent is known by its pinned key, or else by where it answers. */
function isSameAgent(
  parsed: ParsedCard,
  { card }: Registration,
  existing: IdentityCard,
  { idIsChosen }: RegistrationOptions,
): boolean {
  const origin = originOf(existing)
  if (origin?.key) return origin.key === originOf(card)?.key
  if (!origin && idIsChosen && (parsed.format === 'ldp' || existing.endpoint === undefined)) return true
  if (existing.endpoint !== undefined) return address(existing.endpoint) === address(card.endpoint)
  return existing.name !== undefined && existing.name === card.name && (idIsChosen || card.endpoint === undefined)
}

function endpointNotes(endpoint?: string): string[] {
  if (endpoint === undefined) return ['it has no endpoint, so routers are not told where to call it']
  if (!URL.canParse(endpoint)) return [`its endpoint ${quote(endpoint)} is not a URL`]
  const isLocal = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/.test(new URL(endpoint).hostname)
  return isLocal ? [`its endpoint ${quote(endpoint)} can be reached only from the agent's own machine`] : []
}

export async function planRegistration(
  parsed: ParsedCard,
  id: string,
  options: RegistrationOptions,
  existing?: IdentityCard,
): Promise<Registration> {
  const incumbent = options.replace ? undefined : existing
  const pinned = { ...options, key: options.key ?? (incumbent && originOf(incumbent)?.key) }
  const planned = parsed.format === 'ldp' ? fromLdp(parsed, pinned) : await fromA2a(parsed, pinned, existing)
  if (incumbent && !isSameAgent(parsed, planned, incumbent, options)) {
    const key = originOf(incumbent)?.key
    const which = key ? `, whose key is ${key}` : incumbent.endpoint ? `, at ${quote(incumbent.endpoint)}` : ''
    fail(
      'CONFLICT',
      `the id ${quote(id)} belongs to another agent${which}: choose another with --id or, if it is the same agent, add --replace`,
    )
  }
  return { ...planned, notes: [...planned.notes, ...endpointNotes(planned.card.endpoint)] }
}

/** Whether publishing `card` would change nothing in `existing`, to which the registry has added tiers and assigned skills. */
export function addsNothing(card: IdentityCard, existing: IdentityCard, assigned: string[]): boolean {
  const comparable = ({ delegate_id: _id, log_index: _index, status: _status, ...rest }: IdentityCard): string =>
    canonicalJson({
      ...rest,
      trust_domain: {
        name: (rest.trust_domain ?? existing.trust_domain)?.name,
        peers: (rest.trust_domain?.allow_cross_domain && rest.trust_domain.trusted_peers) || [],
      },
      capabilities: rest.capabilities
        .filter((capability) => Object.keys(capability).length > 1 || !assigned.includes(capability.name))
        .map((capability) => ({ ...capability, quality: { ...capability.quality, claim_type: undefined } })),
    })
  return comparable(card) === comparable(existing)
}

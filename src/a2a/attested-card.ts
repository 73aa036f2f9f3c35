// The agent card that a delegate publishes to show its record.
import { fail, quote } from '../protocol/errors.ts'
import type { IdentityCard } from '../protocol/ldp/documents.ts'
import type { Reply } from '../protocol/routes/index.ts'
import { type AgentCard, ATTESTATIONS_EXTENSION, originOf, withoutAttestations } from './agent-card.ts'
import { LDP_BINDING } from './interfaces.ts'

type Identity = IdentityCard & { delegate_id: string }

/** What LDP's payload modes, `semantic_frame` and `text`, carry. */
const LDP_MODES = ['application/json', 'text/plain']

/** A required list must not be empty (A2A 1.0, 5.7). */
function filled(list: unknown, otherwise: string[]): string[] {
  const words = Array.isArray(list) ? list.filter((item) => typeof item === 'string') : []
  return words.length > 0 ? words : otherwise
}

const text = (value: unknown, otherwise: string): string => (typeof value === 'string' && value) || otherwise

/** For a delegate that was not registered by an agent card. Its interface is LDP's, and is named so. */
function fromIdentityCard({
  delegate_id,
  name,
  description,
  model_version,
  endpoint,
  capabilities,
}: Identity): AgentCard {
  return {
    name: name || delegate_id,
    description,
    version: model_version,
    supportedInterfaces: [{ url: endpoint as string, protocolBinding: LDP_BINDING, protocolVersion: '1.0' }],
    defaultInputModes: LDP_MODES,
    defaultOutputModes: LDP_MODES,
    skills: capabilities.map(({ name, description, domains }) => ({ id: name, description, tags: domains })),
  }
}

/** The card in the A2A version that it came in, with any required member that it lacked. */
export function attestedCard(identity: Identity, params: object): Reply<'getAgentCard'> {
  // Every version requires an address, and none can be made up.
  if (!identity.endpoint) {
    fail(
      'CONFLICT',
      `${quote(identity.delegate_id)} has no endpoint, which an agent card must have: register a card with one`,
    )
  }
  const card = withoutAttestations(originOf(identity)?.card ?? fromIdentityCard(identity))
  const skills = card.skills?.length ? card.skills : identity.capabilities.map(({ name }) => ({ id: name }))
  const extension = {
    uri: ATTESTATIONS_EXTENSION,
    description: 'Signed quality attestations. Verify each `jws` with a registry that you trust.',
    params,
  }
  return {
    ...card,
    description: text(card.description, card.name),
    version: text(card.version, identity.model_version),
    defaultInputModes: filled(card.defaultInputModes, ['text/plain']),
    defaultOutputModes: filled(card.defaultOutputModes, ['text/plain']),
    skills: skills.map((skill: NonNullable<AgentCard['skills']>[number]) => ({
      ...skill,
      name: text(skill.name, skill.id),
      description: text(skill.description, skill.id),
      tags: filled(skill.tags, [skill.id]),
    })),
    capabilities: { ...card.capabilities, extensions: [...(card.capabilities?.extensions ?? []), extension] },
  }
}

// The agent card that a delegate publishes to show its record.
import type { IdentityCard } from '../protocol/ldp.ts'
import type { Reply } from '../protocol/routes/index.ts'
import { type AgentCard, ATTESTATIONS_EXTENSION, originOf, withoutAttestations } from './agent-card.ts'

type Identity = IdentityCard & { delegate_id: string }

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
    supportedInterfaces: endpoint ? [{ url: endpoint, protocolBinding: 'LDP', protocolVersion: '1.0' }] : [],
    skills: capabilities.map(({ name, description }) => ({ id: name, description })),
  }
}

/** The card in the A2A version that it came in, with any required member that it lacked. */
export function attestedCard(identity: Identity, params: object): Reply<'getAgentCard'> {
  const card = withoutAttestations(originOf(identity)?.card ?? fromIdentityCard(identity))
  const extension = {
    uri: ATTESTATIONS_EXTENSION,
    description: 'Signed quality attestations. Verify each `jws` with a registry that you trust.',
    params,
  }
  return {
    ...card,
    description: card.description ?? '',
    defaultInputModes: card.defaultInputModes ?? [],
    defaultOutputModes: card.defaultOutputModes ?? [],
    skills: (card.skills ?? []).map((skill) => ({
      name: skill.id,
      tags: [],
      ...skill,
      description: skill.description ?? '',
    })),
    capabilities: { ...card.capabilities, extensions: [...(card.capabilities?.extensions ?? []), extension] },
  }
}

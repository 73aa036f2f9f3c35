// A2A agent cards of v0.2, v0.3 and v1.0. Published cards often stray from the specification, so only what is read is checked.
import { z } from 'zod'
import type { IdentityCard } from '../protocol/ldp/documents.ts'
import { LIMITS } from '../protocol/limits.ts'
import { Id, Text } from '../protocol/values.ts'

export const ATTESTATIONS_EXTENSION = 'urn:vouchlog:a2a:attestations:v1'

const Url = z.string().max(2048)
const Skill = z.preprocess((skill) => (typeof skill === 'string' ? { id: skill } : skill), z.looseObject({ id: Id }))

export const AgentCard = z.looseObject({
  name: Text.min(1),
  url: Url.optional(),
  supportedInterfaces: z.array(z.looseObject({ url: Url })).optional(),
  capabilities: z.looseObject({ extensions: z.array(z.looseObject({})).optional() }).optional(),
  skills: z.array(Skill).max(LIMITS.skillsPerDelegate).optional(),
})
export type AgentCard = z.infer<typeof AgentCard>

/** The `a2a` member of an identity card that was made from an agent card. `key` is the did:key that must sign the next. */
const Origin = z.object({ card: AgentCard, key: z.string().optional() })

export const originOf = (card: IdentityCard): z.infer<typeof Origin> | undefined => Origin.safeParse(card.a2a).data

/** The card without what goes stale when its attestations change: that extension, and signatures over it. */
export function withoutAttestations({ signatures: _signatures, ...card }: AgentCard): AgentCard {
  const { extensions = [], ...capabilities } = card.capabilities ?? {}
  const others = extensions.filter(({ uri }) => uri !== ATTESTATIONS_EXTENSION)
  return { ...card, capabilities: others.length > 0 ? { ...capabilities, extensions: others } : capabilities }
}

/** The card's `version` is the agent's, and says nothing of the model behind it. */
export function toIdentityCard(card: AgentCard, model_version: string, key?: string): IdentityCard {
  return {
    name: card.name,
    model_version,
    endpoint: card.supportedInterfaces?.[0]?.url || card.url || undefined,
    capabilities: [...new Set(card.skills?.map(({ id }) => id))].map((name) => ({ name })),
    a2a: { card: withoutAttestations(card), key },
  }
}

// Which of an agent card's interfaces a router calls.
import type { IdentityCard } from '../protocol/ldp/documents.ts'
import { type AgentCard, originOf } from './agent-card.ts'

/** A2A names a binding other than its own three by a URI (5.8). */
export const LDP_BINDING = 'urn:vouchlog:a2a:binding:ldp:v1'
export const SPOKEN_BINDINGS = ['JSONRPC', 'HTTP+JSON']

export interface AgentInterface {
  url: string
  binding: string
  /** Version 0.2 has the methods of 0.3. */
  version: '0.3' | '1.0'
  tenant?: string
  streams: boolean
  /** Whether it takes structured data, as far as its card says. */
  takesData: boolean
}

const text = (value: unknown): string | undefined => (typeof value === 'string' && value) || undefined
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])

/** In the card's order of preference, and in the form of version 1.0. */
function interfacesOf(card: AgentCard): Record<string, unknown>[] {
  if (card.supportedInterfaces?.length) return card.supportedInterfaces
  const all = [{ url: card.url, transport: card.preferredTransport }, ...listOf(card.additionalInterfaces)]
  return all.map(Object).map(({ url, transport }) => ({ url, protocolBinding: transport, protocolVersion: '0.3' }))
}

/** The first interface that the router can speak, or else the first. Undefined if the delegate is called over LDP. */
export function agentInterfaceOf(identity: IdentityCard): AgentInterface | undefined {
  const card = originOf(identity)?.card
  if (!card || !identity.endpoint) return undefined
  const offered = interfacesOf(card).map(({ url, protocolBinding, protocolVersion, tenant }, place) => ({
    // The registered endpoint was taken from the first interface, and stands for it.
    url: place === 0 ? (identity.endpoint as string) : (text(url) ?? ''),
    binding: protocolBinding === LDP_BINDING ? LDP_BINDING : (text(protocolBinding)?.toUpperCase() ?? 'JSONRPC'),
    version: text(protocolVersion)?.startsWith('0.') ? ('0.3' as const) : ('1.0' as const),
    tenant: text(tenant),
  }))
  const [first] = offered
  if (!first || first.binding === LDP_BINDING) return undefined
  const modes = [card.defaultInputModes, ...(card.skills ?? []).map(({ inputModes }) => inputModes)].flatMap(listOf)
  return {
    ...(offered.find(({ url, binding }) => url && SPOKEN_BINDINGS.includes(binding)) ?? first),
    streams: card.capabilities?.streaming === true,
    takesData: modes.length === 0 || modes.some((mode) => /json|^data$|^\*\/\*$/i.test(String(mode))),
  }
}

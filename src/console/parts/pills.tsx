import type { ComponentChildren, VNode } from 'preact'
import type { Flag } from '../../protocol/rankings.ts'
import { FLAGS } from '../../protocol/text/meanings.ts'
import type { ClaimType } from '../../protocol/values.ts'
import { label } from '../format.ts'
import { TIERS } from '../glossary.ts'

export type Tone = 'good' | 'info' | 'warn' | 'bad' | 'plain'

const TONES: Record<string, Tone> = {
  externally_benchmarked: 'good',
  issuer_attested: 'info',
  active: 'good',
  current: 'good',
  counts: 'good',
  human_verified: 'good',
  tool_verified: 'good',
  peer_verified: 'info',
  attestation: 'good',
  decision: 'info',
  picked: 'good',
  fallback: 'info',
  overclaims: 'warn',
  disputed: 'warn',
  expired: 'warn',
  degrading: 'bad',
  unavailable: 'bad',
  suspended: 'bad',
  revoked: 'bad',
  revocation: 'bad',
  compromise: 'bad',
  compromised: 'bad',
  key_compromised: 'bad',
}

export function Pill({ tone, title, children }: { tone?: Tone; title?: string; children: ComponentChildren }): VNode {
  return (
    <span class={`pill ${tone ?? 'plain'}`} title={title}>
      {children}
    </span>
  )
}

/** A status or a kind, by the protocol's name for it. */
export const Term = ({ of }: { of: string }): VNode => <Pill tone={TONES[of]}>{label(of)}</Pill>

export const Tier = ({ of }: { of: ClaimType }): VNode => (
  <Pill tone={TONES[of]} title={TIERS[of][1]}>
    {TIERS[of][0]}
  </Pill>
)

export const Flags = ({ of }: { of: Flag[] }): VNode => (
  <>
    {of.map((flag) => (
      <Pill key={flag} tone={TONES[flag]} title={FLAGS[flag]}>
        {label(flag)}
      </Pill>
    ))}
  </>
)

import type { ComponentChildren, VNode } from 'preact'
import type { MirrorView } from '../../protocol/mirror-view.ts'
import type { Flag } from '../../protocol/rankings.ts'
import { mirrorInWords } from '../../protocol/text/attestations.ts'
import { EXCLUSION_REASONS, FLAGS } from '../../protocol/text/meanings.ts'
import type { ClaimType } from '../../protocol/values.ts'
import { label } from '../format.ts'
import { TIERS } from '../glossary.ts'

export type Tone = 'good' | 'info' | 'warn' | 'bad'

/** The protocol's names that have a colour. The rest are plain. */
const TONES: [Tone, names: string[]][] = [
  ['good', ['externally_benchmarked', 'human_verified', 'tool_verified']],
  ['good', ['active', 'current', 'counts', 'attestation', 'picked', 'running', 'following']],
  ['info', ['issuer_attested', 'peer_verified', 'decision', 'fallback', 'ran']],
  ['warn', ['overclaims', 'disputed', 'expired', 'withdrawn', 'stopped']],
  ['bad', ['degrading', 'unavailable', 'suspended', 'failing']],
  ['bad', ['revoked', 'revocation', 'compromise', 'compromised', 'key_compromised']],
]

const toneOf = (name: string): Tone | undefined => TONES.find(([, names]) => names.includes(name))?.[0]

export function Pill({ tone, title, children }: { tone?: Tone; title?: string; children: ComponentChildren }): VNode {
  return (
    <span class={`pill ${tone ?? 'plain'}`} title={title}>
      {children}
    </span>
  )
}

/** A status or a kind, by the protocol's name for it. */
export const NamePill = ({ of }: { of: string }): VNode => <Pill tone={toneOf(of)}>{label(of)}</Pill>

export const Tier = ({ of }: { of: ClaimType }): VNode => (
  <Pill tone={toneOf(of)} title={TIERS[of][1]}>
    {TIERS[of][0]}
  </Pill>
)

export const Mirrored = ({ from }: { from?: MirrorView }): VNode | null =>
  from ? <Pill title={`From ${mirrorInWords(from)}`}>Mirrored</Pill> : null

export const flagPill = (flag: Flag): VNode => (
  <Pill key={flag} tone={toneOf(flag)} title={FLAGS[flag]}>
    {label(flag)}
  </Pill>
)

export const violationPill = (code: string): VNode => (
  <Pill key={code} tone="bad">
    {code}
  </Pill>
)

/** An attestation's status, with the reason if it does not count. */
export const AttestationStatus = ({ of }: { of: string }): VNode => (
  <>
    <NamePill of={of} /> {EXCLUSION_REASONS[of]}
  </>
)

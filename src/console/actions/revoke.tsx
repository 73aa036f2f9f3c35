import type { VNode } from 'preact'
import type { AttestationView } from '../../protocol/routes/evidence.ts'
import { to } from '../addresses.ts'
import { REQUIRED } from '../parts/fields.tsx'
import { useViewer } from '../viewer.ts'
import { Action, REASON } from './action.tsx'

export function Revoke({ attestation }: { attestation: AttestationView }): VNode | null {
  const { id, issuer, delegate_id, status } = attestation
  if (!useViewer().actsFor(issuer) || status === 'revoked') return null
  return (
    <Action
      name="Revoke"
      subject={`${issuer} on ${delegate_id}`}
      tone="danger"
      fields={() => [{ ...REASON, input: REQUIRED }]}
      operation="revoke"
      input={({ reason = '' }) => ({ id, reason })}
      done={({ now_counts }) => ({
        title: 'The attestation is revoked',
        more: now_counts && <a href={to.attestation(now_counts)}>Open the attestation that counts in its place</a>,
      })}
    />
  )
}

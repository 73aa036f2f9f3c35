import type { VNode } from 'preact'
import type { AttestationView } from '../../protocol/routes/evidence.ts'
import { REQUIRED } from '../parts/fields.tsx'
import { Action } from './action.tsx'

const TEXT = { name: 'text', title: 'What its readers should know', rows: 5, input: REQUIRED }

export function FileReply({ attestation }: { attestation: AttestationView }): VNode | null {
  const { id, issuer, delegate_id, may_reply } = attestation
  if (!may_reply) return null
  return (
    <Action
      name="Reply"
      subject={`${issuer} on ${delegate_id}`}
      fields={() => [TEXT]}
      operation="fileReply"
      input={({ text = '' }) => ({ id, text })}
      done={() => ({ title: 'The reply is filed' })}
    />
  )
}

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { pastedJws } from '../../credentials/pasted-jws.ts'
import type { Verification } from '../../protocol/routes/evidence.ts'
import { mirrorInWords, standingOf } from '../../protocol/text/attestations.ts'
import { to } from '../addresses.ts'
import { api } from '../api.ts'
import { label } from '../format.ts'
import { useAction } from '../load.ts'
import { Json } from '../parts/code.tsx'
import { Field, onSubmit, REQUIRED } from '../parts/fields.tsx'
import { Card, Facts, Page } from '../parts/layout.tsx'
import { EntryLink, LinkIf, PartyLink } from '../parts/links.tsx'
import { AttestationStatus, Tier } from '../parts/pills.tsx'
import { ErrorNotice } from '../parts/states.tsx'
import { Verdict } from '../parts/verdict.tsx'
import { useViewer } from '../viewer.ts'

const JWS = { name: 'jws', title: 'Credential or receipt', rows: 6, input: { ...REQUIRED, placeholder: 'eyJhbGciOi…' } }

function Findings({ of }: { of: Verification }): VNode {
  const { may } = useViewer()
  const { id, kind, issuer, claim_type, status, log_index, revocation, mirrored_from, payload } = of
  const isReceipt = kind === 'receipt'
  const isReadable = log_index !== undefined && may(isReceipt ? 'getDecision' : 'getAttestation')
  return (
    <div class="columns">
      <Card title="Checks">
        <Verdict of={of} />
      </Card>
      {payload && (
        <Card title="What it says">
          <Facts
            of={{
              [label(kind ?? 'id')]: id && (
                <LinkIf may={isReadable} href={(isReceipt ? to.decision : to.attestation)(id)} text={id} />
              ),
              Issuer: issuer && <PartyLink id={issuer} isIssuer />,
              Tier: claim_type && <Tier of={claim_type} />,
              Status: status && (
                <AttestationStatus of={standingOf({ status, self_claimed: claim_type === 'self_claimed' })} />
              ),
              'Mirrored from': mirrored_from && mirrorInWords(mirrored_from),
              'Revoked in': revocation && <EntryLink index={revocation.log_index} may={!!revocation.by} />,
            }}
          />
          <Json name="the decoded payload" value={payload} />
        </Card>
      )}
    </div>
  )
}

export function VerifyPage(): VNode {
  const [text, setText] = useState('')
  const { data, error, busy, start, clear } = useAction((pasted: string) =>
    api.verify({ jws: pastedJws(pasted, 'what you pasted') }),
  )
  function edit(value: string): void {
    setText(value)
    clear()
  }
  return (
    <Page title="Verify" about="Check any credential or routing receipt against this registry's log.">
      <form class="card" onSubmit={onSubmit(() => start(text))}>
        <Field {...JWS} value={text} onInput={edit} />
        <div>
          <button type="submit" class="primary" aria-busy={busy}>
            Verify
          </button>
        </div>
      </form>
      {error && <ErrorNotice error={error} />}
      {data && <Findings of={data} />}
    </Page>
  )
}

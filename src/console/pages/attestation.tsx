import type { VNode } from 'preact'
import type { AttestationView } from '../../protocol/routes/evidence.ts'
import { mirrorInWords, runsInWords, standingOf } from '../../protocol/text/attestations.ts'
import { copiedFrom } from '../../protocol/text/copied.ts'
import { FileReply } from '../actions/reply.tsx'
import { Revoke } from '../actions/revoke.tsx'
import { to } from '../addresses.ts'
import { api } from '../api.ts'
import { cost, count, dateTime, label, latency, score } from '../format.ts'
import { useLoad, useReply } from '../load.ts'
import { Code, Json } from '../parts/code.tsx'
import { Card, Facts, Page } from '../parts/layout.tsx'
import { DelegateLink, EntryLink, PartyLink } from '../parts/links.tsx'
import { AttestationStatus, Tier } from '../parts/pills.tsx'
import { Loaded } from '../parts/states.tsx'
import { Verdict } from '../parts/verdict.tsx'
import { Replies } from '../sections/replies.tsx'
import { TaskResults } from '../sections/task-results.tsx'

function Revocation({ index }: { index: number }): VNode {
  const { data: entry, busy } = useReply('getEntry', { index })
  const source = entry && copiedFrom(entry)
  const reason = entry?.annex?.reason
  return (
    <span aria-busy={busy}>
      {entry && [
        source ? `Copied from ${source}` : <PartyLink key="by" id={entry.by} />,
        `, ${dateTime(entry.at)}, in `,
      ]}
      <EntryLink index={index} />
      {typeof reason === 'string' && <q>{reason}</q>}
    </span>
  )
}

function Claim({ of }: { of: AttestationView }): VNode {
  return (
    <Card title="The claim" actions={<Tier of={of.self_claimed ? 'self_claimed' : of.claim_type} />}>
      <Facts
        figures
        of={{
          Score: score(of.quality_score),
          Tasks: count(of.sample_size),
          'Cost per call': cost(of.cost_per_call_usd),
          Latency: latency(of.latency_p50_ms),
        }}
      />
      <Facts
        of={{
          Status: <AttestationStatus of={standingOf(of)} />,
          Weight: of.self_claimed && "None for other owners: its issuer has the delegate's owner",
          Delegate: <DelegateLink id={of.delegate_id} skill={of.skill} />,
          Model: of.model_version,
          Skill: of.skill,
          Benchmark: of.benchmark,
          Run: label(runsInWords(of.runs)),
          Issuer: <PartyLink id={of.issuer} isIssuer />,
          'Valid from': dateTime(of.valid_from),
          'Valid until': of.valid_until && dateTime(of.valid_until),
          'Logged as': <EntryLink index={of.log_index} />,
          'Mirrored from': of.mirrored_from && mirrorInWords(of.mirrored_from),
          'Signed about': of.mirrored_from?.signed_delegate_id,
          'Revoked by': of.revocation_index !== undefined && <Revocation index={of.revocation_index} />,
          'Superseded by': of.superseded_by && <a href={to.attestation(of.superseded_by)}>{of.superseded_by}</a>,
        }}
      />
    </Card>
  )
}

export function AttestationPage({ id }: { id: string }): VNode {
  const load = useLoad(async () => {
    const attestation = await api.getAttestation({ id })
    return { attestation, verdict: await api.verify({ jws: attestation.jws }) }
  }, [id])
  const found = load.data?.attestation
  return (
    <Page
      kind="Attestation"
      title={found ? `${found.issuer} on ${found.delegate_id}` : id}
      about={found && id}
      actions={
        found && (
          <>
            <FileReply attestation={found} />
            <Revoke attestation={found} />
          </>
        )
      }
    >
      <Loaded load={load}>
        {({ attestation, verdict }) => (
          <>
            <div class="columns">
              <div class="stack">
                <Claim of={attestation} />
                <Replies to={attestation} />
              </div>
              <Card title="Checks">
                <Verdict of={verdict} />
              </Card>
            </div>
            {attestation.results_digest && <TaskResults of={attestation} />}
            <Card title="The credential">
              <Json name="the decoded credential" value={verdict.payload} />
              <Code summary="As it was signed" name="the signed credential" text={attestation.jws} />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  )
}

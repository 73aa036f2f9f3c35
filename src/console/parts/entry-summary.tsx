// One line about an entry of the log.

import type { ComponentChildren, VNode } from 'preact'
import type { EntryView } from '../../protocol/routes/log.ts'
import { decisionId, type Entry, type EntryOf } from '../../protocol/stored/entries.ts'
import { plural } from '../../protocol/text/words.ts'
import { UNSPECIFIED_VERSION } from '../../protocol/values.ts'
import { to } from '../addresses.ts'
import { score } from '../format.ts'
import { useViewer, type Viewer } from '../viewer.ts'
import { DelegateLink, EntryLink, LinkIf, PartyLink } from './links.tsx'

function resultOf(entry: EntryOf<'observation'>): string {
  const { error, outcome } = entry
  if (error) return `${outcome === 'unavailable' ? 'was unavailable' : 'failed'} with ${error.code}`
  if (entry.score !== undefined) return `scored ${score(entry.score)}`
  return outcome === 'failed' ? 'broke its contract' : 'gave an ungraded answer'
}

function aboutObservation(entry: EntryOf<'observation'>, { oversees, party }: Viewer): VNode {
  const { delegate_id, skill, task_id, fallback } = entry
  const isOwn = party?.id === entry.by || party?.id === delegate_id
  return (
    <>
      <DelegateLink id={delegate_id} skill={skill} /> {resultOf(entry)} on{' '}
      <LinkIf may={oversees || isOwn} href={to.task(task_id)} text={task_id} />
      {fallback && ', as a fallback'}
    </>
  )
}

function aboutEvidence(entry: EntryOf<'attestation' | 'revocation'>, { follows }: Viewer): VNode {
  const { issuer, delegate_id, skill } = entry
  const [verb, id, text] =
    entry.kind === 'attestation'
      ? ['attested', entry.claim.id, score(entry.claim.quality_score)]
      : ['revoked', entry.attestation_id, 'its attestation']
  return (
    <>
      <PartyLink id={issuer} isIssuer /> {verb}{' '}
      <LinkIf may={follows(delegate_id)} href={to.attestation(id)} text={text} /> for{' '}
      <DelegateLink id={delegate_id} skill={skill} /> in {skill}
    </>
  )
}

function aboutDecision({ by, delegate_id, query }: EntryOf<'decision'>, index: number, viewer: Viewer): VNode {
  const may = viewer.oversees || viewer.party?.id === by
  return (
    <>
      <LinkIf may={may} href={to.decision(decisionId(index))} text={`Decision ${index}`} /> chose{' '}
      <DelegateLink id={delegate_id} skill={query.skill} /> for {query.skill}
    </>
  )
}

function about(entry: Entry, index: number, viewer: Viewer): ComponentChildren {
  const party = 'id' in entry && <PartyLink id={entry.id} />
  switch (entry.kind) {
    case 'observation':
      return aboutObservation(entry, viewer)
    case 'attestation':
    case 'revocation':
      return aboutEvidence(entry, viewer)
    case 'decision':
      return aboutDecision(entry, index, viewer)
    case 'card':
      return (
        <>
          <DelegateLink id={entry.delegate_id} /> published a card
          {entry.card.model_version !== UNSPECIFIED_VERSION && ` for model ${entry.card.model_version}`}
        </>
      )
    case 'enrolment':
      return (
        <>
          {party} was enrolled as {entry.role}
        </>
      )
    case 'amendment':
      return <>The settings of {party} changed</>
    case 'api_key':
      return <>{party} got a new API key</>
    case 'status':
      return (
        <>
          {party} became {entry.status}
        </>
      )
    case 'rotation':
      return <>{party} got a new signing key</>
    case 'compromise':
      return <>A key of {party} was declared compromised</>
    case 'voiding':
      return (
        <>
          Voided {plural(entry.count, 'observation')} by {party}
        </>
      )
    case 'retraction':
      return (
        <>
          Took back {plural(entry.results.length, 'result')} of{' '}
          <DelegateLink id={entry.delegate_id} skill={entry.skill} />
        </>
      )
    case 'peering':
      return <>{`${entry.trust_domain} trusts ${entry.trusted_peers.join(', ') || 'no other domain'}`}</>
    case 'erasure':
      return (
        <>
          The free text of <EntryLink index={entry.erased_index} may={viewer.oversees} /> was erased
        </>
      )
    case 'clock_correction':
      return `The clock was corrected: the entries from ${entry.first_index} on are read at this time`
    case 'contract':
      return `The contract ${entry.id} was registered`
    case 'policy':
      return 'The ranking policy changed'
    case 'genesis':
      return `The log ${entry.origin} began`
  }
}

export function EntrySummary({ of: { leaf, log_index, annex } }: { of: EntryView }): VNode {
  return (
    <>
      {about(JSON.parse(leaf), log_index, useViewer())}
      {typeof annex?.reason === 'string' && <q>{annex.reason}</q>}
    </>
  )
}

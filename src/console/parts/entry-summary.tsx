// An entry in one line, with links to whatever the viewer may read.
import type { VNode } from 'preact'
import type { EntryView } from '../../protocol/routes/log.ts'
import { decisionId } from '../../protocol/stored/entries.ts'
import { type Reference, summariseEntry } from '../../read-models/entry-summary.ts'
import { to } from '../addresses.ts'
import { useViewer } from '../viewer.ts'
import { DelegateLink, LinkIf, PartyLink } from './links.tsx'

function Link({ of, entry }: { of: Reference; entry: EntryView }): VNode {
  const { party, readsAll, readsHistoryOf } = useViewer()
  // Those who read everything are treated like the entry's author.
  const isOwn = readsAll || party?.id === entry.by
  switch (of.to) {
    case 'party':
    case 'issuer':
      return <PartyLink id={of.text} isIssuer={of.to === 'issuer'} />
    case 'delegate':
      return <DelegateLink id={of.text} skill={of.skill} />
    case 'attestation':
      return <LinkIf may={readsHistoryOf(entry.delegate_id as string)} href={to.attestation(of.text)} text={of.text} />
    case 'task':
      return <LinkIf may={isOwn || party?.id === entry.delegate_id} href={to.task(of.text)} text={of.text} />
    case 'decision':
      return <LinkIf may={isOwn} href={to.decision(decisionId(entry.log_index))} text={of.text} />
    case 'entry':
      return <LinkIf may={readsAll} href={to.entry(of.index)} text={of.text} />
  }
}

export function EntrySummary({ of }: { of: EntryView }): VNode {
  const reason = of.annex?.reason ?? of.annex?.text ?? (of.error as { code: string } | undefined)?.code
  return (
    <>
      {summariseEntry(of).map((part, at) => (typeof part === 'string' ? part : <Link key={at} of={part} entry={of} />))}
      {typeof reason === 'string' && <q>{reason}</q>}
    </>
  )
}

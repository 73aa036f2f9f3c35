// Names that lead to their pages, for viewers who may read them.
import type { VNode } from 'preact'
import { to } from '../addresses.ts'
import { useViewer } from '../viewer.ts'

export const LinkIf = ({ may, href, text }: { may: boolean; href: string; text: string }): VNode =>
  may ? <a href={href}>{text}</a> : <span>{text}</span>

export const DelegateLink = ({ id, skill }: { id: string; skill?: string }): VNode => (
  <a href={to.delegate(id, { skill })}>{id}</a>
)

export const delegateCell = (row: { delegate_id: string; skill: string }): VNode => (
  <DelegateLink id={row.delegate_id} skill={row.skill} />
)

/** Issuers are on show to every party. Anyone else's page is for overseers and the party itself. */
export function PartyLink({ id, isIssuer = false }: { id: string; isIssuer?: boolean }): VNode {
  const { party, readsAll } = useViewer()
  return <LinkIf may={readsAll || party?.id === id || (isIssuer && !!party)} href={to.party(id)} text={id} />
}

export const EntryLink = ({ index, may = true }: { index: number; may?: boolean }): VNode => (
  <LinkIf may={may} href={to.entry(index)} text={`#${index}`} />
)

import type { VNode } from 'preact'
import type { AttestationView } from '../../protocol/routes/evidence.ts'
import { plural } from '../../protocol/text/words.ts'
import { UNDISCLOSED } from '../../protocol/values.ts'
import { dateTime } from '../format.ts'
import { Card } from '../parts/layout.tsx'
import { EntryLink, PartyLink } from '../parts/links.tsx'
import { Pill } from '../parts/pills.tsx'

export const ReplyCount = ({ of }: { of?: readonly unknown[] }): VNode | null =>
  of?.length ? <Pill tone="info">{plural(of.length, 'reply', 'replies')}</Pill> : null

export function Replies({ to: { replies } }: { to: AttestationView }): VNode | null {
  if (!replies?.length) return null
  return (
    <Card title="Replies" about="Filed for the delegate's owner. A reply changes no score.">
      {replies.map(({ log_index, by, logged_at, text }) => (
        <figure key={log_index} class="reply">
          <blockquote>{text ?? <em class="muted">Its text was erased.</em>}</blockquote>
          <figcaption class="muted">
            {by === UNDISCLOSED ? by : <PartyLink id={by} />}, {dateTime(logged_at)}, in{' '}
            <EntryLink index={log_index} may={by !== UNDISCLOSED} />
          </figcaption>
        </figure>
      ))}
    </Card>
  )
}

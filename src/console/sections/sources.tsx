// Why a delegate has its score: what each source weighs.
import type { VNode } from 'preact'
import type { Discount, RankedDelegate } from '../../protocol/rankings.ts'
import { DISCOUNTS } from '../../protocol/text/meanings.ts'
import { type Source, sourcesOf } from '../../protocol/text/sources.ts'
import { plural } from '../../protocol/text/words.ts'
import { to } from '../addresses.ts'
import { count, score, share } from '../format.ts'
import { Card } from '../parts/layout.tsx'
import { LinkIf, PartyLink } from '../parts/links.tsx'
import { Mirrored, Tier } from '../parts/pills.tsx'
import { Empty, Notes } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { useViewer } from '../viewer.ts'
import { ReplyCount } from './replies.tsx'

const Weight = ({ of }: { of: number }): VNode => (
  <span class="weight">
    <span>
      <i style={{ width: `${of * 100}%` }} />
    </span>
    {share(of)}
  </span>
)

const reasons = (discounts: Discount[]): VNode[] | string =>
  discounts.length > 0 ? discounts.map((discount) => <div key={discount}>{DISCOUNTS[discount]}</div>) : 'None'

export function Sources({ of: { delegate_id, lineage } }: { of: RankedDelegate }): VNode {
  const may = useViewer().readsHistoryOf(delegate_id)
  const { omitted } = lineage
  const who = ({ source, attestation }: Source): VNode => (
    <>
      <PartyLink id={source} isIssuer={!!attestation} />
      <div class="muted">
        {attestation ? (
          <LinkIf may={may} href={to.attestation(attestation.id)} text={attestation.benchmark ?? 'Attestation'} />
        ) : (
          'Observations'
        )}{' '}
        <Mirrored from={attestation?.mirrored_from} /> <ReplyCount of={attestation?.replies} />
      </div>
    </>
  )
  return (
    <Card title="Sources" about="What each one weighs in the score, and why it is not taken at face value.">
      <Table
        empty={<Empty title="No evidence counts for this model" />}
        name="Sources"
        rows={sourcesOf(lineage)}
        columns={[
          ['Source', who, 'lead'],
          ['Tier', ({ claim_type }) => <Tier of={claim_type} />, 'tight'],
          ['Tasks', (row) => count(row.count), 'number'],
          ['Says', (row) => score(row.score), 'number'],
          ['Counted as', (row) => score(row.counted), 'number'],
          ['Weight', ({ weight }) => <Weight of={weight} />, 'tight'],
          ['Discounts', ({ discounts }) => reasons(discounts), 'muted'],
        ]}
      />
      {omitted > 0 && <Notes notes={[`Not listed: ${plural(omitted, 'lighter source')}. The history has them.`]} />}
    </Card>
  )
}

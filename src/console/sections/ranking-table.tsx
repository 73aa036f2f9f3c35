import type { ComponentChildren, VNode } from 'preact'
import type { LeaderboardRow } from '../../protocol/routes/console.ts'
import { useDelegateAddress } from '../addresses.ts'
import { cost, count, latency, score } from '../format.ts'
import { Interval } from '../parts/interval.tsx'
import { flagPill, Tier } from '../parts/pills.tsx'
import { Table } from '../parts/table.tsx'

type Row = Omit<LeaderboardRow, 'rank'> & { rank: number | null }
type Props<R> = { skill: string; at?: string; rows: R[]; remark?: (row: R) => ComponentChildren }

export function RankingTable<R extends Row>({ skill, at, rows, remark }: Props<R>): VNode {
  const addressOf = useDelegateAddress(skill, at)
  const who = (row: R): VNode => (
    <>
      <a href={addressOf(row.delegate_id)}>{row.delegate_id}</a>
      {remark?.(row)}
      {row.flags.map(flagPill)}
    </>
  )
  const isKnown = (name: 'cost_per_call_usd' | 'latency_ms'): boolean => rows.some((row) => row[name] !== null)
  return (
    <div class="ranking">
      <Table
        name={`Ranking for ${skill}`}
        rows={rows}
        columns={[
          ['Rank', ({ rank }) => count(rank), 'place'],
          ['Delegate', who, 'who'],
          ['Trust', ({ trust_score }) => score(trust_score), 'number trust'],
          ['Quality, 0 to 1', (row) => <Interval quality={row.quality} claimed={row.claimed_quality} />, 'bar'],
          ['Evidence', ({ claim_type }) => <Tier of={claim_type} />, 'tight tier'],
          isKnown('cost_per_call_usd') && ['Cost', (row) => cost(row.cost_per_call_usd), 'number'],
          isKnown('latency_ms') && ['Latency', (row) => latency(row.latency_ms), 'number'],
        ]}
      />
    </div>
  )
}

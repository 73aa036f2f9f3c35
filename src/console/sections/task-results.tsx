// An attestation's result on each task.
import type { VNode } from 'preact'
import type { AttestationView } from '../../protocol/routes/evidence.ts'
import { plural } from '../../protocol/text/words.ts'
import { useQuery } from '../addresses.ts'
import { cost, latency, score } from '../format.ts'
import { useReply } from '../load.ts'
import { SearchFilter } from '../parts/filter.tsx'
import { Card } from '../parts/layout.tsx'
import { LongTable } from '../parts/long-table.tsx'
import { Empty, Loaded } from '../parts/states.tsx'

function Results({ id }: { id: string }): VNode {
  const { search = '' } = useQuery().query
  const load = useReply('getTaskResults', { id })
  const part = search.trim().toLowerCase()
  return (
    <Loaded load={load}>
      {({ task_results: all }) => {
        const found = all
          .filter(({ task_id }) => task_id.toLowerCase().includes(part))
          .sort((a, b) => a.score - b.score)
        return (
          <>
            <div class="filters">
              <SearchFilter placeholder="Part of a task's id" />
            </div>
            <p class="about">{plural(found.length, 'task')}, lowest score first.</p>
            <LongTable
              param="cursor"
              name="Results by task"
              rows={found}
              empty={<Empty title="No task matches" />}
              columns={[
                ['Task', ({ task_id }) => task_id, 'lead'],
                ['Score', (row) => score(row.score), 'number'],
                all.some((row) => row.cost_usd !== undefined) && ['Cost', (row) => cost(row.cost_usd), 'number'],
                all.some((row) => row.latency_ms !== undefined) && [
                  'Latency',
                  (row) => latency(row.latency_ms),
                  'number',
                ],
              ]}
            />
          </>
        )
      }}
    </Loaded>
  )
}

export const TaskResults = ({ of }: { of: AttestationView }): VNode => (
  <Card title="Results by task">
    {of.results_readable ? (
      <Results id={of.id} />
    ) : (
      <p class="about">Only its issuer, admins and auditors may see them.</p>
    )}
  </Card>
)

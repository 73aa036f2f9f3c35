import type { VNode } from 'preact'
import { useQuery } from '../addresses.ts'
import { useReply } from '../load.ts'
import { Card, Page } from '../parts/layout.tsx'
import { Pill } from '../parts/pills.tsx'
import { Loaded, Notes } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { LineageGraph } from '../sections/lineage-graph.tsx'

export function TaskPage({ id }: { id: string }): VNode {
  const { reporter } = useQuery().query
  const load = useReply('lineage', { id, reporter })
  return (
    <Page kind="Task" title={id}>
      <Loaded load={load}>
        {(lineage) => (
          <>
            <Card title="Lineage" about="Who handed the work to whom, and who says so.">
              <Notes notes={lineage.truncated ? ['This task is too large to show whole.'] : []} />
              <Notes notes={[...new Set(lineage.problems.map(({ message }) => `Take care: ${message}.`))]} />
              <LineageGraph of={lineage} />
            </Card>
            <Card title="Contract violations">
              <Table
                name="Contract violations"
                rows={lineage.hops.flatMap((hop) => hop.violations.map((violation) => ({ ...hop, ...violation })))}
                empty={<p class="about">None was reported or found.</p>}
                columns={[
                  ['Violation', ({ code }) => <Pill tone="bad">{code}</Pill>, 'lead'],
                  ['Delegate', ({ delegate_id }) => delegate_id],
                  ['Contract', ({ contract_id }) => contract_id],
                  ['Found by', ({ found_by, reported_by }) => (found_by === 'registry' ? 'The registry' : reported_by)],
                  ['Counts against it', ({ counts }) => (counts ? 'Yes' : 'No'), 'tight'],
                ]}
              />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  )
}

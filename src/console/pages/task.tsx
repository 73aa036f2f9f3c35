import type { VNode } from 'preact'
import type { FoundViolation } from '../../protocol/routes/lineage.ts'
import { figuresInWords, NOT_COUNTED } from '../../protocol/text/reports.ts'
import { useQuery } from '../addresses.ts'
import { useReply } from '../load.ts'
import { Card, Page } from '../parts/layout.tsx'
import { violationPill } from '../parts/pills.tsx'
import { Loaded, Notes } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { LineageGraph } from '../sections/lineage-graph.tsx'

const violationCell = (violation: FoundViolation): VNode => (
  <>
    {violationPill(violation.code)}
    <div class="about">{figuresInWords(violation)}</div>
  </>
)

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
                rows={lineage.hops.flatMap((hop) => hop.violations.map((violation) => ({ ...violation, hop })))}
                empty={
                  <p class="about">None was reported or found{lineage.truncated && ' in the part that is shown'}.</p>
                }
                columns={[
                  ['Violation', violationCell, 'lead'],
                  ['Delegate', ({ hop }) => hop.delegate_id],
                  ['Task', ({ hop }) => hop.task_id],
                  ['Contract', ({ hop }) => hop.contract_id ?? 'None registered'],
                  ['Found by', ({ found_by, hop }) => (found_by === 'registry' ? 'The registry' : hop.reported_by)],
                  ['Counts against it', ({ not_counted }) => (not_counted ? `No: ${NOT_COUNTED[not_counted]}` : 'Yes')],
                ]}
              />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  )
}

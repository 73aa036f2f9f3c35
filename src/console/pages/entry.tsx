import type { VNode } from 'preact'
import { fail } from '../../protocol/errors.ts'
import { takesEvidenceAway } from '../../protocol/routes/audit.ts'
import { api } from '../api.ts'
import { dateTime, label } from '../format.ts'
import { useLoad } from '../load.ts'
import { Json } from '../parts/code.tsx'
import { EntrySummary } from '../parts/entry-summary.tsx'
import { Card, Facts, Page } from '../parts/layout.tsx'
import { PartyLink } from '../parts/links.tsx'
import { NamePill } from '../parts/pills.tsx'
import { Loaded } from '../parts/states.tsx'
import { Impact } from '../sections/impact.tsx'
import { Proof } from '../sections/proof.tsx'
import { useViewer } from '../viewer.ts'

export function EntryPage({ id }: { id: string }): VNode {
  const { may } = useViewer()
  const load = useLoad(async () => {
    const index = /^\d+$/.test(id) ? Number(id) : fail('NOT_FOUND', 'entries are numbered from 0')
    // Keeping the index that was asked for means that the proof fails if the server sent another entry.
    return { ...(await api.getEntry({ index })), log_index: index }
  }, [id])
  const about = load.data && [`${label(load.data.kind)}: `, <EntrySummary key={id} of={load.data} />]
  return (
    <Page kind="The log" title={`Entry ${id}`} about={about}>
      <Loaded load={load}>
        {(entry) => (
          <>
            <div class="columns">
              <Card title="As it was logged" actions={<NamePill of={entry.kind} />}>
                <Facts
                  of={{
                    When: dateTime(entry.at),
                    By: <PartyLink id={entry.by} />,
                    'Free text': entry.erased && 'Erased',
                  }}
                />
                <Json name="the entry" value={JSON.parse(entry.leaf)} />
                {entry.annex && <h3>Its free text</h3>}
                {entry.annex && <Json name="the annex" value={entry.annex} />}
              </Card>
              <Proof entry={entry} />
            </div>
            {takesEvidenceAway(entry) && may('impact') && <Impact index={entry.log_index} />}
          </>
        )}
      </Loaded>
    </Page>
  )
}

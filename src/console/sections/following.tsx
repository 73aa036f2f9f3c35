// The registries that are followed, and the relay's jobs.
import type { VNode } from 'preact'
import type { FollowProblem, SourceStatus } from '../../protocol/routes/following.ts'
import type { RelayJob } from '../../protocol/routes/relay.ts'
import { aliasesInWords, jobState, NO_JOBS, NO_SOURCES, sourceState, troublesOf } from '../../protocol/text/relay.ts'
import { plural } from '../../protocol/text/words.ts'
import { count, dateTime } from '../format.ts'
import { useReply } from '../load.ts'
import { Code } from '../parts/code.tsx'
import { Card, Facts } from '../parts/layout.tsx'
import { PartyLink } from '../parts/links.tsx'
import { NamePill } from '../parts/pills.tsx'
import { Loaded, Notes } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { useRefresh } from '../refresh.ts'

const lastTime = (time: string | null): string => (time ? dateTime(time) : 'Never')

/** Shared wording marks a command with backticks. */
const Advice = ({ text }: { text: string }): VNode => (
  <p class="empty">{text.split('`').map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</p>
)

const problem = ({ issuer, message, command }: FollowProblem): VNode => (
  <div key={issuer + message} class="stack">
    <p class="notice warn">
      {issuer}: {message}
    </p>
    {command && <Code name="the command that mends it" text={command} />}
  </div>
)

function Source({ of }: { of: SourceStatus }): VNode {
  const state = sourceState(of)
  const isWell = state === 'following'
  return (
    <Card title={of.origin} about={of.url} actions={isWell && <NamePill of={state} />}>
      {!isWell && <p class="notice bad">{state.replace(/^./, (first) => first.toUpperCase())}.</p>}
      <Facts
        of={{
          'Log key': <code>{of.checkpoint?.log_key ?? of.log_key}</code>,
          'Log size': count(of.checkpoint?.size),
          Aliases: aliasesInWords(of),
        }}
      />
      <Table
        name={`Issuers of ${of.origin}`}
        rows={of.issuers}
        columns={[
          ['Issuer here', ({ id }) => <PartyLink id={id} isIssuer />, 'lead'],
          ['At the source', ({ name }) => name],
          ['Up to date at', ({ synced_at }) => lastTime(synced_at), 'tight'],
        ]}
      />
      {of.problems.map(problem)}
      {of.omitted > 0 && <Notes notes={[`Not listed: ${plural(of.omitted, 'more problem')}.`]} />}
    </Card>
  )
}

const job = (one: RelayJob): VNode => (
  <>
    {one.name}
    {troublesOf(one).map((message) => (
      <div key={message} class="muted">
        {message}
      </div>
    ))}
  </>
)

export function Following(): VNode {
  const followed = useReply('listSources', {})
  const relay = useReply('listRelayJobs', {})
  useRefresh(followed.reload)
  useRefresh(relay.reload)
  return (
    <>
      <Loaded load={followed}>
        {({ sources }) =>
          sources.length > 0 ? (
            sources.map((one) => <Source key={one.log_key} of={one} />)
          ) : (
            <Advice text={NO_SOURCES} />
          )
        }
      </Loaded>
      <Card title="The relay's jobs">
        <Loaded load={relay}>
          {({ jobs }) => (
            <Table
              name="The relay's jobs"
              rows={jobs}
              empty={<Advice text={NO_JOBS} />}
              columns={[
                ['Job', job, 'lead'],
                ['State', (one) => <NamePill of={jobState(one)} />, 'tight'],
                ['Last success', ({ succeeded_at }) => lastTime(succeeded_at), 'tight muted'],
              ]}
            />
          )}
        </Loaded>
      </Card>
    </>
  )
}

import type { VNode } from 'preact'
import { pages } from '../../client/client.ts'
import { fail, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { RankedDelegate, Scale } from '../../protocol/rankings.ts'
import type { Principal } from '../../protocol/routes/parties.ts'
import { asOf } from '../../protocol/text/dates.ts'
import { FLAGS, scaleInWords } from '../../protocol/text/meanings.ts'
import { DEFAULT_TRUST_DOMAIN } from '../../protocol/values.ts'
import { Issue } from '../actions/attest.tsx'
import { PartyActions } from '../actions/party.tsx'
import { to, useQuery } from '../addresses.ts'
import { api } from '../api.ts'
import { cost, count, dateTime, latency, score, share } from '../format.ts'
import { useLoad, useReply } from '../load.ts'
import { History } from '../parts/feed.tsx'
import { Filter } from '../parts/filter.tsx'
import { Interval, IntervalLegend } from '../parts/interval.tsx'
import { Card, Facts, Page } from '../parts/layout.tsx'
import { flagPill, Tier } from '../parts/pills.tsx'
import { Redirect } from '../parts/redirect.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { Alarms } from '../sections/alarms.tsx'
import { Badge } from '../sections/badge.tsx'
import { Excluded } from '../sections/excluded.tsx'
import { PartySummary } from '../sections/party-summary.tsx'
import { DateFilter } from '../sections/ranking-filters.tsx'
import { Sources } from '../sections/sources.tsx'
import { TrustOverTime } from '../sections/trust-over-time.tsx'
import { useViewer } from '../viewer.ts'

const EXCLUDED_PAGE = 10

type Subject = { id: string; skill: string; as_of?: string }

function Rank({ id, skill, as_of }: Subject): VNode {
  const { query } = useQuery()
  const { data } = useReply('leaderboard', { skill, delegate_id: id, as_of })
  return (
    <a href={to.rankings({ skill, as_of: query.as_of })}>
      {count(data?.delegates[0]?.rank)} {data && <small>of {count(data.total)}</small>}
    </a>
  )
}

function Summary({ of, scale, ...subject }: Subject & { of: RankedDelegate; scale?: Scale }): VNode {
  return (
    <Card
      title={`Standing in ${subject.skill}`}
      about={scale && scaleInWords(scale)}
      actions={<Tier of={of.claim_type} />}
    >
      <Facts
        figures
        of={{
          Trust: of.trust_score === null ? 'Unknown' : score(of.trust_score),
          Rank: <Rank {...subject} />,
          Quality: score(of.quality?.estimate),
          'Its own claim': score(of.claimed_quality),
          'Cost per call': cost(of.cost_per_call_usd),
          Latency: latency(of.latency_ms),
          Availability: share(of.availability),
        }}
      />
      <Interval quality={of.quality} claimed={of.claimed_quality} />
      <IntervalLegend />
      {of.flags.map((flag) => (
        <p key={flag}>
          {flagPill(flag)} {FLAGS[flag]}.
        </p>
      ))}
      <Alarms of={[of]} />
    </Card>
  )
}

function InSkill({ id, skill, isPublic }: { id: string; skill: string; isPublic: boolean }): VNode {
  const { readsHistoryOf } = useViewer()
  const { query, changed } = useQuery()
  const as_of = asOf(query.as_of, Date.now())
  const subject = { id, skill, as_of }
  const load = useReply('rank', { skill, delegates: [id], as_of })
  const left = useReply('exclusions', { ...subject, cursor: query.excluded, limit: EXCLUDED_PAGE })
  return (
    <Loaded load={load}>
      {({ delegates: [placing], scale, as_of: then }) => (
        <>
          {as_of && (
            <div class="notice warn">
              <p>
                These figures are as of {dateTime(then)}
                {placing && `, for model ${placing.model_version}`}. The details above and the history are today's.
              </p>
              <a class="button" href={changed({ as_of: undefined, excluded: undefined })}>
                Show today
              </a>
            </div>
          )}
          {placing ? (
            <Summary of={placing} scale={scale} {...subject} />
          ) : (
            <Empty title={`Not ranked in ${skill}`}>{left.data?.unranked}</Empty>
          )}
          {readsHistoryOf(id) && <TrustOverTime {...subject} />}
          {placing && <Sources of={placing} />}
          <Loaded load={left}>{(exclusions) => <Excluded of={exclusions} />}</Loaded>
          {isPublic && !as_of && <Badge id={id} skill={skill} />}
        </>
      )}
    </Loaded>
  )
}

/** Visitors may not look a party up, but may list the delegates. */
async function findListed(id: string): Promise<Principal> {
  for await (const { delegates } of pages(api.listDelegates, { search: id, limit: LIMITS.pageItems })) {
    const found = delegates.find((delegate) => delegate.id === id)
    if (found) return found
  }
  return fail('UNKNOWN_DELEGATE', `no delegate has the id ${quote(id)}`)
}

export function DelegatePage({ id }: { id: string }): VNode {
  const { query } = useQuery()
  const { party, readsHistoryOf } = useViewer()
  const load = useLoad(() => (party ? api.getPrincipal({ id }) : findListed(id)), [id])
  const { data: delegate } = load
  if (delegate && delegate.role !== 'delegate') return <Redirect href={to.party(id)} />
  const skills = delegate?.skills ?? []
  const skill = query.skill || skills[0]
  const actions = delegate && (
    <>
      {skill && readsHistoryOf(id) && (
        <a class="button" href={to.rankings({ skill, view: 'compare', old: id })}>
          Compare
        </a>
      )}
      <Issue initial={{ delegate_id: id, skill }} />
      <PartyActions party={delegate} />
    </>
  )
  return (
    <Page kind="Delegate" title={id} actions={actions}>
      <Loaded load={load}>
        {(found) => (
          <>
            <PartySummary of={found}>
              <div class="filters">
                {skills.length > 1 && (
                  <Filter name="skill" title="Skill" preset={skill} options={skills.map((name) => [name, name])} />
                )}
                <DateFilter />
              </div>
            </PartySummary>
            {skill ? (
              <InSkill key={skill} id={id} skill={skill} isPublic={found.trust_domain === DEFAULT_TRUST_DOMAIN} />
            ) : (
              <Empty title="It has no skills yet">Its card names them, or an admin assigns them.</Empty>
            )}
            {readsHistoryOf(id) && <History id={id} />}
          </>
        )}
      </Loaded>
    </Page>
  )
}

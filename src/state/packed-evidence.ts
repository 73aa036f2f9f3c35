// Evidence as bare lists. It is most of a snapshot, and these are far quicker to write and to read than named members.
import type { Series } from './attestations.ts'
import type { Evidence } from './evidence.ts'
import type { Standing } from './standings.ts'

type PackedSeries = [issuer: string, model: string, benchmark: string | null, latest: number]

type PackedStanding = [
  reporter: string,
  model: string,
  at: number,
  count: number,
  score: number,
  days: number,
  timed: number,
  ms: number,
  priced: number,
  usd: number,
  recent: string,
  step: number,
  count0: number,
  score0: number,
  rare?: Pick<Standing, 'marks' | 'outage'>,
]

export type PackedEvidence = [series: PackedSeries[], standings: PackedStanding[]]

const packSeries = ({ issuer, model, benchmark, latest }: Series): PackedSeries => [
  issuer,
  model,
  benchmark ?? null,
  latest,
]

function packStanding(standing: Standing): PackedStanding {
  const packed: PackedStanding = [
    standing.reporter,
    standing.model,
    standing.at,
    standing.count,
    standing.score,
    standing.days,
    standing.timed,
    standing.ms,
    standing.priced,
    standing.usd,
    standing.recent,
    standing.step,
    standing.count0,
    standing.score0,
  ]
  const { marks, outage } = standing
  if (marks || outage) packed.push({ marks, outage })
  return packed
}

export const packEvidence = ({ series, standings }: Evidence): PackedEvidence => [
  series.map(packSeries),
  standings.map(packStanding),
]

/** Parsing makes a copy of each string. Where `similar` has an equal one, that is kept instead. */
export function unpackEvidence([series, standings]: PackedEvidence, similar?: Evidence): Evidence {
  return {
    series: series.map((packed, place) => unpackSeries(packed, similar?.series[place])),
    standings: standings.map((packed, place) => unpackStanding(packed, similar?.standings[place])),
  }
}

const shared = (text: string, other: string | undefined): string => (text === other ? other : text)

function unpackSeries([issuer, model, benchmark, latest]: PackedSeries, similar?: Series): Series {
  return {
    issuer: shared(issuer, similar?.issuer),
    model: shared(model, similar?.model),
    benchmark: benchmark === null ? undefined : shared(benchmark, similar?.benchmark),
    latest,
  }
}

function unpackStanding(packed: PackedStanding, similar?: Standing): Standing {
  return {
    reporter: shared(packed[0], similar?.reporter),
    model: shared(packed[1], similar?.model),
    at: packed[2],
    count: packed[3],
    score: packed[4],
    days: packed[5],
    timed: packed[6],
    ms: packed[7],
    priced: packed[8],
    usd: packed[9],
    recent: packed[10],
    step: packed[11],
    count0: packed[12],
    score0: packed[13],
    marks: packed[14]?.marks,
    outage: packed[14]?.outage,
  }
}

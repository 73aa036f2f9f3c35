// How rows are written in a snapshot. The two largest tables are written as lists without member names. With 50,000
// delegates that makes their text 30% shorter, so snapshots come sooner, and takes 0.1 s off a restart or an `as_of`.
import { RECORDS } from '../../ranking/rule2/evidence/projection.ts'
import type { ReporterRecord } from '../../ranking/rule2/evidence/reporter-record.ts'
import type { Evidence, Runs, Series } from '../../state/rows.ts'
import { skillTableName } from '../../state/state.ts'

interface Codec<V = unknown, P = unknown> {
  pack(value: V): P
  /** Reuses the equal strings of `similar`, the row before. With 200,000 attestations that saves about 50 MB. */
  unpack(packed: P, similar: V | undefined): V
}

const shared = (text: string, other: string | undefined): string => (text === other ? other : text)

type PackedSeries = [
  issuer: string,
  model: string,
  benchmark: string | null,
  latest: number,
  task_set?: string | null,
  runs?: Runs | null,
]

const EVIDENCE: Codec<Evidence, PackedSeries[]> = {
  pack: ({ series }) =>
    series.map(({ issuer, model, benchmark = null, latest, task_set = null, runs = null }) =>
      task_set || runs ? [issuer, model, benchmark, latest, task_set, runs] : [issuer, model, benchmark, latest],
    ),
  unpack: (packed, similar) => ({
    series: packed.map(([issuer, model, benchmark, latest, task_set, runs], place): Series => {
      const other = similar?.series[place]
      return {
        issuer: shared(issuer, other?.issuer),
        model: shared(model, other?.model),
        benchmark: benchmark === null ? undefined : shared(benchmark, other?.benchmark),
        task_set: task_set ? shared(task_set, other?.task_set) : undefined,
        latest,
        runs: runs ?? undefined,
      }
    }),
  }),
}

const packRecord = ({
  reporter,
  model,
  results,
  graded,
  marks,
  ungraded,
  failed,
  usage,
  earlierUsage,
  settled,
}: ReporterRecord) => [reporter, model, results, graded, marks, ungraded, failed, usage, earlierUsage, settled] as const

const REPORTER_RECORDS: Codec<readonly ReporterRecord[], ReturnType<typeof packRecord>[]> = {
  pack: (records) => records.map(packRecord),
  unpack: (packed, similar) =>
    packed.map(([reporter, model, results, graded, marks, ungraded, failed, usage, earlierUsage, settled], place) => ({
      reporter: shared(reporter, similar?.[place]?.reporter),
      model: shared(model, similar?.[place]?.model),
      results,
      graded,
      marks,
      ungraded,
      failed,
      usage,
      earlierUsage,
      settled,
    })),
}

type Members = Record<string, unknown>

const UNPACKED: Codec = {
  pack: (value) => value,
  unpack(packed, similar) {
    if (typeof packed !== 'object' || !similar) return packed
    const [row, other] = [packed, similar] as [Members, Members]
    for (const name in row) if (row[name] === other[name]) row[name] = other[name]
    return row
  },
}

export function codecOf(table: string): Codec {
  if (table.startsWith(skillTableName('evidence', ''))) return EVIDENCE
  return table.startsWith(skillTableName(RECORDS, '')) ? REPORTER_RECORDS : UNPACKED
}

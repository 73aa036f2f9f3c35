// How rows are written in a snapshot. The two largest tables go as bare lists, which are far quicker than named members.
import { RECORDS } from '../../ranking/rule2/evidence/projection.ts'
import type { ReporterRecord } from '../../ranking/rule2/evidence/reporter-record.ts'
import type { Evidence, Series } from '../../state/rows.ts'
import { skillTableName } from '../../state/state.ts'

interface Codec<V = unknown, P = unknown> {
  pack(value: V): P
  /** Parsing gives every row its own copy of each string, and the row before it mostly holds the same ones. */
  unpack(packed: P, similar: V | undefined): V
}

const shared = (text: string, other: string | undefined): string => (text === other ? other : text)

const EVIDENCE: Codec<Evidence, [issuer: string, model: string, benchmark: string | null, latest: number][]> = {
  pack: ({ series }) =>
    series.map(({ issuer, model, benchmark, latest }) => [issuer, model, benchmark ?? null, latest]),
  unpack: (packed, similar) => ({
    series: packed.map(([issuer, model, benchmark, latest], place): Series => {
      const other = similar?.series[place]
      return {
        issuer: shared(issuer, other?.issuer),
        model: shared(model, other?.model),
        benchmark: benchmark === null ? undefined : shared(benchmark, other?.benchmark),
        latest,
      }
    }),
  }),
}

type Kept = Pick<ReporterRecord, 'usage' | 'earlierUsage' | 'settled'>
type PackedRecord = [
  string,
  string,
  string,
  number,
  number,
  number,
  number,
  Kept['usage'],
  Kept['earlierUsage'],
  Kept['settled'],
]

const REPORTER_RECORDS: Codec<readonly ReporterRecord[], PackedRecord[]> = {
  pack: (records) =>
    records.map(({ reporter, model, results, graded, marks, ungraded, failed, usage, earlierUsage, settled }) => [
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
    ]),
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

const AS_IT_IS: Codec = {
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
  return table.startsWith(skillTableName(RECORDS, '')) ? REPORTER_RECORDS : AS_IT_IS
}

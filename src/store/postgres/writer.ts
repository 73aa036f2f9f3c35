// A commit in two round trips: lock the head and read it, then send the whole plan with its COMMIT.
import type pg from 'pg'
import { LIMITS } from '../../protocol/limits.ts'
import type { Head, Plan } from '../../registry/ports.ts'
import { type Packing, pack, SEPARATOR } from '../bundles.ts'
import { orUnavailable } from './connections.ts'
import { type Session, SILENCE_MS } from './session.ts'

/** Advisory locks, whose first key spells "vlog". Unlike row locks, PostgreSQL grants these in order of arrival. */
export const LOCKS = { migration: '1986817895, 0', head: '1986817895, 1' }

export const HEAD = 'select log_index as index, entry as leaf from vouchlog.entries order by log_index desc limit 1'

// The head is read by a statement of its own, whose snapshot is taken after the lock is won.
const LOCK_HEAD = `select pg_advisory_xact_lock(${LOCKS.head});
  select *, (select coalesce(max(last_index) + 1, 0) from vouchlog.bundles) as first_row from (${HEAD}) as head`

const ROWS = 'select entry from vouchlog.entries where log_index >= $1 and log_index < $2 order by log_index'

const STATEMENTS = {
  // If the head has moved, this repeats its row, and so breaks the primary key.
  entries: `with logged as (
      insert into vouchlog.entries
      select * from vouchlog.entries where log_index >= $5 union all
      select $1::bigint + ordinal - 1, leaf from unnest(string_to_array($2, chr(30))) with ordinality as _(leaf, ordinal)
    )
    insert into vouchlog.postings select distinct * from unnest($3::bigint[], $4::bigint[])`,
  // The lower bound spares the delete the rows that earlier ones left for vacuum.
  bundles: `with dropped as (delete from vouchlog.entries where log_index between $1 and $2)
    insert into vouchlog.bundles select * from unnest($3::bigint[], $4::bytea[])`,
  annexes: 'insert into vouchlog.annexes select * from unnest($1::bigint[], $2::text[])',
  erase: 'delete from vouchlog.annexes where log_index = any($1::bigint[])',
  tiles:
    'insert into vouchlog.tiles select * from unnest($1::integer[], $2::bigint[], $3::bytea[], $4::bytea[], $5::bytea[])',
  // This counts back from the newest expired answer, not from now, so a clock that jumps ahead deletes nothing.
  forget: `delete from vouchlog.answers where at < (select max(at) from vouchlog.answers where at < $1) - ${LIMITS.idempotencyMs}`,
  answers: `insert into vouchlog.answers select * from unnest($1::text[], $2::text[], $3::bigint[], $4::text[])
    on conflict (key) do update set digest = excluded.digest, at = excluded.at, answer = excluded.answer`,
}

const columns = <Row>(rows: Row[], ...names: (keyof Row)[]): unknown[][] =>
  names.map((name) => rows.map((row) => row[name]))

const arrayOf = (numbers: number[]): string => `{${JSON.stringify(numbers).slice(1, -1)}}`

function statementsOf(plan: Plan, { bundles, rows }: Packing, firstRow: number): pg.QueryConfig[] {
  const { from, entries, postings, annexes, erased, tiles, answers } = plan
  const statements: pg.QueryConfig[] = []
  const add = (name: keyof typeof STATEMENTS, values: unknown[]): unknown =>
    statements.push({ name, text: STATEMENTS[name], values })
  if (entries.length > 0) {
    const rowsFrom = from + entries.length - rows.length
    add('entries', [rowsFrom, rows.join(SEPARATOR), arrayOf(postings.keys), arrayOf(postings.indexes), from])
  }
  if (bundles.length > 0) add('bundles', [firstRow, bundles.at(-1)?.last, ...columns(bundles, 'last', 'data')])
  if (annexes.length > 0) add('annexes', columns(annexes, 0, 1))
  if (erased.length > 0) add('erase', [erased])
  if (tiles.length > 0) add('tiles', columns(tiles, 'level', 'index', 'root', 'hashes', 'nodes'))
  if (answers.length > 0) {
    add('forget', [plan.forgetAnswersBefore])
    add('answers', columns(answers, 'key', 'digest', 'at', 'answer'))
  }
  return statements
}

export const headOf = ([row]: { index: number | string; leaf: string }[]): Head =>
  row ? { size: Number(row.index) + 1, last: row.leaf } : { size: 0 }

export async function append(session: Session, makePlan: (head: Head) => Promise<Plan | undefined>): Promise<void> {
  const { rows } = await orUnavailable(session.begin(LOCK_HEAD))
  // The heartbeat keeps the lock during a long plan. A frozen process sends none, and so loses it.
  const heartbeat = setInterval(() => session.query('select').catch(() => {}), SILENCE_MS / 4)
  const firstRow = Number(rows[0]?.first_row ?? 0)
  const read = async (from: number, to: number): Promise<string[]> =>
    (await orUnavailable(session.query(ROWS, [from, to]))).rows.map(({ entry }) => entry)
  let statements: pg.QueryConfig[] = []
  try {
    const plan = await makePlan(headOf(rows))
    if (plan) statements = statementsOf(plan, await pack(plan, firstRow, read), firstRow)
  } finally {
    clearInterval(heartbeat)
  }
  await orUnavailable(session.commit(statements))
}

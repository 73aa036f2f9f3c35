// The baseline: what one would write in an afternoon with Hono and jose. It keeps no log and computes no trust.
import { serve } from '@hono/node-server'
import Sqlite from 'better-sqlite3'
import { Hono } from 'hono'
import { importJWK, jwtVerify } from 'jose'
import pg from 'pg'

const [database, jwk] = process.argv.slice(2) as [string, string]
const key = await importJWK(JSON.parse(jwk), 'EdDSA')
const SCHEMA = `create table credentials (id text primary key, skill text not null, jws text not null);
  create index by_skill on credentials (skill)`

interface Table {
  insert(id: string, skill: string, jws: string): unknown
  select(skill: string): Promise<{ jws: string }[]> | { jws: string }[]
}

function sqliteTable(): Table {
  const db = new Sqlite(database)
  db.exec(`pragma journal_mode = WAL; pragma synchronous = FULL; ${SCHEMA}`)
  const insert = db.prepare('insert into credentials values (?, ?, ?)')
  const select = db.prepare<[string], { jws: string }>('select jws from credentials where skill = ?')
  return { insert: (...row) => insert.run(row), select: (skill) => select.all(skill) }
}

async function postgresTable(): Promise<Table> {
  const pool = new pg.Pool({ connectionString: database })
  await pool.query(SCHEMA)
  return {
    insert: (...values) => pool.query({ name: 'insert', text: 'insert into credentials values ($1, $2, $3)', values }),
    select: async (skill) => (await pool.query('select jws from credentials where skill = $1', [skill])).rows,
  }
}

type Credential = { id: string; credentialSubject: { skill: string; quality_score: number } }

const table = database.startsWith('postgres') ? await postgresTable() : sqliteTable()
const app = new Hono()

app.post('/v1/credentials', async (c) => {
  const { jws } = await c.req.json()
  const { id, credentialSubject } = (await jwtVerify<Credential>(jws, key)).payload
  await table.insert(id, credentialSubject.skill, jws)
  return c.json({ id }, 201)
})

app.get('/v1/rankings', async (c) => {
  const rows = await table.select(c.req.query('skill') ?? '')
  const verified = await Promise.all(
    rows.map(async ({ jws }) => ({ ...(await jwtVerify<Credential>(jws, key)).payload.credentialSubject, jws })),
  )
  return c.json({ delegates: verified.sort((a, b) => b.quality_score - a.quality_score).slice(0, 10) })
})

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0 }, ({ port }) =>
  console.log(`listening on http://127.0.0.1:${port}`),
)

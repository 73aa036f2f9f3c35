import { createHash } from 'node:crypto'
import { decodeJwt } from 'jose'
import { expect, it } from 'vitest'
import { commandLine } from '../support/cli.ts'
import { describeShared, sharedPath } from '../support/shared.ts'
import { session, terminal, withKey } from './support.ts'

const BOARD = 'agent,score,n\nalpha,0.8,100\nbeta,0.6,100\n'
const IMPORT = 'import board.csv --issuer lab --skill code --benchmark bench'

async function withBoard(board = BOARD) {
  const s = await session()
  s.write('board.csv', board)
  return s
}

describeShared('real results', () => {
  it('loads 134 agents into `vouchlog serve`, ranks them and verifies a record', async () => {
    const cli = commandLine()
    await cli.serve()
    const file = sharedPath('real/matrix/swebench_verified.csv')
    const flags = '--issuer swebench --skill code-repair --benchmark swe-bench-verified --register'.split(' ')
    expect((await cli.run(['import', file, ...flags])).stdout).toContain('134 claims attested by swebench')
    const leader = /^ *1 {2}(\S+) .* 0\.792 on 500 /m.exec((await cli.run(['rank', 'code-repair'])).stdout)[1]
    const history = await cli.run(['history', leader])
    expect(history.stdout).toMatch(/0\.792 on 500 tasks of swe-bench-verified[\s\S]*Verified 2 entries/)
    expect(history.code).toBe(0)
  })
})

it('prints the claims of a dry run with no server or issuer', async () => {
  const t = terminal()
  t.write('board.csv', BOARD)
  expect(await t.json('import board.csv --skill code --dry-run')).toMatchObject([
    { delegate_id: 'alpha', skill: 'code', benchmark: 'code', quality_score: 0.8, sample_size: 100 },
    { delegate_id: 'beta', claim_type: 'issuer_attested' },
  ])
  t.write('tasks.csv', 'agent,task,score\nalpha,t1,1')
  expect((await t.json('import tasks.csv --skill code --dry-run'))[0]).not.toHaveProperty('task_results')
  expect(await t.json('import tasks.csv --skill code --dry-run --per-task')).toMatchObject([
    { task_results: [{ task_id: 't1', score: 1 }] },
  ])
})

it('registers only when told to, signs in the hash of the file, and adds nothing a second time', async () => {
  const s = await withBoard()
  expect(await s.refusal(IMPORT)).toMatch(/no issuer has the id "lab".*--register/)
  expect(await s.size()).toBe(2)
  expect(await s.json(`${IMPORT} --register`)).toMatchObject({
    attested: 2,
    registered: { issuer: true, delegates: 2 },
  })
  const [{ jws }] = (await s.admin.listAttestations()).attestations
  expect(decodeJwt(jws).evidence[0].sha256).toBe(createHash('sha256').update(BOARD).digest('hex'))

  // The skill and the evidence pass to the first card that the delegate publishes.
  await s.delegate('alpha', { skill: 'other' })
  const size = await s.size()
  expect(await s.json(`${IMPORT} --register`)).toMatchObject({ attested: 0, unchanged: 2 })
  expect(await s.size()).toBe(size)
})

const taskTable = (scores) => `agent,task,score\n${[...scores].map((score, n) => `alpha,t${n},${score}\n`).join('')}`

it("leaves out a file's hash when it would give its results away", async () => {
  const t = terminal()
  const hides = async (table, flags = '') => {
    t.write('tasks.csv', table)
    const { code, stdout, stderr } = await t.run(`import tasks.csv --skill code --dry-run --json ${flags}`)
    expect(code, stderr).toBe(0)
    const isHidden = !stdout.includes('sha256')
    expect(stderr.includes('--file-hash')).toBe(isHidden && flags === '')
    return isHidden
  }
  expect(await hides(taskTable('1010'))).toBe(true)
  expect(await hides(taskTable(`0${'1'.repeat(499)}`))).toBe(true)
  expect(await hides(taskTable('10'.repeat(100)))).toBe(false)
  const timed = Array.from({ length: 20 }, (_, n) => `alpha,t${n},${n % 2},${1000 + 37 * n}\n`)
  expect(await hides(`agent,task,score,latency_ms\n${timed.join('')}`)).toBe(false)
  expect(await hides(BOARD)).toBe(false)
  expect(await hides(taskTable('10'.repeat(100)), '--no-file-hash')).toBe(true)
  for (const flag of ['--file-hash', '--publish-results']) expect(await hides(taskTable('1010'), flag)).toBe(false)
})

it('without a hash, signs nothing that depends on which tasks passed, and still tells runs apart', async () => {
  const s = await withBoard()
  const load = (scores, flags = '') => {
    s.write('board.csv', taskTable(scores))
    return s.json(`${IMPORT} --register ${flags}`)
  }
  expect((await load('1010')).attested).toBe(1)
  for (const flags of ['--file-hash', '']) expect((await load('1010', flags)).unchanged).toBe(1)
  expect((await load('0110')).attested).toBe(1)
  expect((await load('1010')).claims[0].outcome).toBe('superseded')
  const [first, second] = (await s.admin.listAttestations()).attestations.map(({ jws }) => decodeJwt(jws).evidence)
  expect(first[0]).not.toHaveProperty('sha256')
  expect(second).toEqual(first)
})

it('finishes a half-made import, without overwriting a card or narrowing anything', async () => {
  const s = await withBoard()
  await s.issuer('lab', { accreditation: { claim_types: ['issuer_attested'], skills: ['maths'] } })
  await s.delegate('alpha', { skill: 'maths', claims: 0.9, endpoint: 'https://alpha.example' })
  await s.admin.amend({ id: 'alpha', skills: ['chess'] })
  await s.admin.putCard({ delegate_id: 'beta', model_version: 'unspecified', capabilities: [] })
  await s.json(`${IMPORT} --register --agents beta`)
  expect(await s.json(`${IMPORT} --register`)).toMatchObject({ attested: 1, unchanged: 1 })
  expect((await s.admin.getPrincipal({ id: 'lab' })).accreditation).toEqual({
    claim_types: ['issuer_attested', 'externally_benchmarked'],
    skills: ['maths', 'code'],
  })
  const alpha = await s.admin.getPrincipal({ id: 'alpha' })
  expect(alpha).toMatchObject({ model_version: 'v1', endpoint: 'https://alpha.example' })
  expect(alpha.skills.toSorted()).toEqual(['chess', 'code', 'maths'])
})

it('holds back a revoked claim until --reissue', async () => {
  const s = await withBoard()
  const { claims } = await s.json(`${IMPORT} --register`)
  await s.admin.revoke({ id: claims[0].id, reason: 'leaked' })
  const size = await s.size()
  expect((await s.run(IMPORT)).stderr).toMatch(/"alpha": This claim was revoked.*--reissue/)
  expect(await s.size()).toBe(size)
  expect(await s.json(`${IMPORT} --reissue`)).toMatchObject({ attested: 1, unchanged: 1 })
})

it('does not let an old file displace a newer one', async () => {
  const s = await withBoard()
  await s.json(`${IMPORT} --register`)
  s.write('board.csv', BOARD.replace('0.8', '0.7'))
  expect(await s.json(IMPORT)).toMatchObject({ attested: 1, unchanged: 1 })
  s.write('board.csv', BOARD)
  expect(await s.json(IMPORT)).toMatchObject({ attested: 0, held_back: 1 })
})

it('asks for --date when a local time, read as UTC, is in the future', async () => {
  const local = new Date(Date.now() + 8 * 3_600_000).toISOString().slice(0, 19)
  const s = await withBoard(`agent,score,n,date\nalpha,0.8,100,${local}\n`)
  expect(await s.refusal(`${IMPORT} --register`)).toMatch(/no zone is read as UTC.*--date/)
  expect((await s.json(`${IMPORT} --register --date ${local}+09:00`)).attested).toBe(1)
})

it('writes nothing when any delegate is unclear', async () => {
  const s = await withBoard()
  for (const model_version of ['v1', 'v2']) await s.delegate('beta', { model_version })
  await s.enrol('router', 'router')
  s.write('clash.csv', `${BOARD}router,0.5,100\n`)
  const size = await s.size()
  expect(await s.refusal(`${IMPORT} --register`)).toMatch(
    /"beta" has had the model versions "v1", "v2".*--model-version/,
  )
  expect(await s.refusal('import clash.csv --issuer lab --skill code --model-version v2 --register')).toContain(
    '"router" cannot be',
  )
  expect(await s.size()).toBe(size)
  expect((await s.json(`${IMPORT} --register --model-version v2`)).attested).toBe(2)
})

it("signs on the issuer's machine with --key", async () => {
  const s = await withBoard(`agent,score,n\n${Array.from({ length: 300 }, (_, n) => `a${n},0.5,10\n`).join('')}`)
  const { did } = await s.json('keys new lab.key')
  await s.json('keys new other.key')
  await s.json(`${IMPORT} --register --key lab.key`)
  expect((await s.admin.listAttestations({ limit: 1000 })).attestations.map((made) => made.did)).toEqual(
    Array(300).fill(did),
  )
  const own = withKey((await s.admin.replaceApiKey({ id: 'lab' })).api_key)
  expect(await s.refusal(`${IMPORT} --key other.key`, own)).toContain('is not the current key')
  expect(await s.json('import board.csv --skill code --benchmark bench --key lab.key', own)).toMatchObject({
    unchanged: 300,
  })
})

it('prints the command that takes an import back, after which the audit passes and the key signs again', async () => {
  const s = await withBoard()
  await s.json('keys new lab.key')
  const line = `${IMPORT} --register --key lab.key --valid-until 2099-01-01`
  const [, undo, id] = /back: vouchlog (undo-import (\w+))/.exec(await s.text(line))
  expect((await s.admin.listAttestations()).attestations[0].valid_until).toBe('2099-01-01T23:59:59.999Z')
  expect(await s.text('imports')).toMatch(new RegExp(`${id} .* lab +code +2 +0 +2 +board.csv`))
  expect(await s.text(undo)).toBe(
    'Revoked 2 attestations by lab on code.\nRemoved:\n  the issuer lab\n  2 delegates (alpha, beta)\n',
  )
  await s.text('audit')
  expect(await s.json(line)).toMatchObject({ attested: 2 })
})

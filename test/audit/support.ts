import { createHash } from 'node:crypto'
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { partialTiles } from '../../src/audit/checks/tree.ts'
import { auditLog } from '../../src/audit/index.ts'
import { exportLog } from '../../src/hosts/auditor/export.ts'
import { ExportFolder } from '../../src/hosts/auditor/export-folder.ts'
import { withAuditResources } from '../../src/hosts/auditor/resources.ts'
import { signCheckpoint } from '../../src/log/checkpoint.ts'
import { Frontier } from '../../src/log/frontier.ts'
import { leafHash } from '../../src/log/merkle.ts'
import { decodeBundle, encodeBundle, tilePath } from '../../src/log/tiles.ts'
import { commandLine } from '../support/cli.ts'
import { manualClock, scratchFolder, startRegistry } from '../support/registry.ts'
import { liveThrough } from './history.ts'

export const quietly = () => {}

/** A registry that has seen every kind of entry, and the command as its admin. */
export async function livedRegistry(options = {}) {
  const clock = manualClock()
  const registry = await startRegistry({ clock, ...options })
  return { clock, registry, ...(await liveThrough(registry, clock)), cli: commandFor(registry) }
}

export function commandFor(registry, cli = commandLine()) {
  const online = (options) => ({
    ...options,
    env: { VOUCHLOG_URL: registry.url(), VOUCHLOG_API_KEY: registry.admin.apiKey, ...options?.env },
  })
  return {
    home: cli.home,
    run: (args, options) => cli.run(args, online(options)),
    json: (args, options) => cli.json(args, online(options)),
  }
}

export async function exported(registry, dir = join(scratchFolder(), 'export')) {
  await exportLog(registry.admin, dir, quietly)
  return dir
}

export function copyOf(dir) {
  const copy = join(scratchFolder(), 'copy')
  cpSync(dir, copy, { recursive: true })
  return copy
}

/** An audit in this process, for tests that need many. */
export async function auditFolder(dir, options = {}) {
  const source = new ExportFolder(dir)
  const logKey = await source.logKey()
  return withAuditResources(quietly, (kit) => auditLog({ ...kit, source, logKey, ...options }))
}

export const filesIn = (dir) =>
  readdirSync(dir, { recursive: true }).filter((name) => statSync(join(dir, name)).isFile())

export const holds = (dir, text) => filesIn(dir).some((name) => readFileSync(join(dir, name)).includes(text))

const sha256 = (text) => createHash('sha256').update(text).digest('base64url')

/** The entries of an export of fewer than 256. */
export function entriesOf(dir) {
  const size = readFileSync(join(dir, 'checkpoint'), 'utf8').split('\n')[1]
  const bundle = readFileSync(join(dir, `tile/entries/000.p/${size}`))
  return decodeBundle(bundle).map((leaf) => JSON.parse(Buffer.from(leaf).toString()))
}

/** What an operator can do: a copy of an export with other entries (objects, text or bytes), signed with the log's key. */
export function forge(dir, entries, signer) {
  const copy = copyOf(dir)
  const write = (name, contents) => {
    mkdirSync(dirname(join(copy, name)), { recursive: true })
    writeFileSync(join(copy, name), contents)
  }
  const leaves = entries.map((entry) => Buffer.from(entry.kind ? JSON.stringify(entry) : entry))
  const frontier = new Frontier()
  for (const leaf of leaves) frontier.append(leafHash(leaf))
  const origin = readFileSync(join(dir, 'checkpoint'), 'utf8').split('\n')[0]
  rmSync(join(copy, 'tile'), { recursive: true })
  write(tilePath({ level: 'entries', index: 0, width: leaves.length }), encodeBundle(leaves))
  for (const tile of partialTiles(frontier)) write(tilePath({ ...tile, width: leaves.length }), tile.hashes)
  const annexes = Object.values(JSON.parse(readFileSync(join(dir, 'annexes/000.json'), 'utf8')))
  const placed = entries.map(({ annex }, index) => [index, annexes.find((text) => sha256(text) === annex)])
  write('annexes/000.json', JSON.stringify(Object.fromEntries(placed)))
  write('checkpoint', signCheckpoint({ origin, size: leaves.length, root: frontier.root() }, signer))
  return copy
}

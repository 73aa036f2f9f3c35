// VOUCHLOG_HOME: the default folders, and how commands find the server that runs here.
import { rm } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { readIfPresent, writePrivately } from './files.ts'

export const homePath = (...names: string[]): string =>
  resolve(process.env.VOUCHLOG_HOME || join(homedir(), '.vouchlog'), ...names)

export const adminKeyPath = (keys: string): string => join(keys, 'admin.key')

export interface LocalServer {
  url: string
  /** The folder of the SQLite database, or the address of the PostgreSQL one. */
  data: string
  keys: string
  pid: number
}

export function announce(server: Omit<LocalServer, 'pid'>): Promise<void> {
  return writePrivately(homePath('server.json'), JSON.stringify({ ...server, pid: process.pid }))
}

export async function withdrawAnnouncement(): Promise<void> {
  if ((await findLocalServer())?.pid === process.pid) await rm(homePath('server.json'), { force: true })
}

/** The last server started with this home, if it still runs: its port may have passed to another program since. */
export async function findLocalServer(): Promise<LocalServer | undefined> {
  const text = await readIfPresent(homePath('server.json'))
  if (!text) return undefined
  const server: LocalServer = JSON.parse(text)
  try {
    process.kill(server.pid, 0)
    return server
  } catch {
    return undefined
  }
}

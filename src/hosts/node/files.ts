import { type FileHandle, mkdir, open, readFile, rename, rm } from 'node:fs/promises'
import { dirname } from 'node:path'

export async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}

export const readIfPresent = (path: string): Promise<string | undefined> => unlessMissing(readFile(path, 'utf8'))

/** Replaces a file whole, durably, for its owner's eyes only. A crash leaves the old contents or the new. */
export async function writePrivately(path: string, contents: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  const draft = `${path}.${crypto.randomUUID()}.tmp`
  try {
    await flushed(draft, 'wx', (file) => file.writeFile(contents))
    await rename(draft, path)
  } catch (error) {
    // A full disk is tried again and again.
    await rm(draft, { force: true })
    throw error
  }
  // Windows cannot open a folder to flush it.
  if (process.platform !== 'win32') await flushed(dirname(path), 'r')
}

async function flushed(path: string, flags: string, change?: (file: FileHandle) => Promise<void>): Promise<void> {
  const file = await open(path, flags, 0o600)
  try {
    await change?.(file)
    await file.sync()
  } finally {
    await file.close()
  }
}

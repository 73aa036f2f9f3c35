import { type FileHandle, mkdir, open, rename, rm } from 'node:fs/promises'
import { dirname } from 'node:path'

type Write = (file: FileHandle, path: string) => Promise<void>

/** Makes or replaces a file that only its owner can read. A crash leaves either the old contents or the new. */
export async function writeAtomically(path: string, write: Write): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  const draft = `${path}.${crypto.randomUUID()}.tmp`
  try {
    await flushed(draft, 'wx', write)
    await rename(draft, path)
  } catch (error) {
    // Callers retry on a full disk, and their drafts would pile up.
    await rm(draft, { force: true })
    throw error
  }
  // Until its folder is flushed, a power cut could lose the file's name. Windows cannot open a folder to flush it.
  if (process.platform !== 'win32') await flushed(dirname(path), 'r')
}

async function flushed(path: string, flags: string, write?: Write): Promise<void> {
  const file = await open(path, flags, 0o600)
  try {
    await write?.(file, path)
    await file.sync()
  } finally {
    await file.close()
  }
}

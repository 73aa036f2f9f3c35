import { readFile } from 'node:fs/promises'
import { writeAtomically } from '../../store/write-atomically.ts'

export async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}

export const readIfPresent = (path: string): Promise<string | undefined> => unlessMissing(readFile(path, 'utf8'))

export const writePrivately = (path: string, contents: string): Promise<void> =>
  writeAtomically(path, (file) => file.writeFile(contents))

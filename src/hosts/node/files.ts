import { readFile } from 'node:fs/promises'
import { writeAtomically } from '../../store/write-atomically.ts'

export const unlessMissing = <T>(reading: Promise<T>): Promise<T | undefined> =>
  reading.catch((error) => (error.code === 'ENOENT' ? undefined : Promise.reject(error)))

export const readIfPresent = (path: string): Promise<string | undefined> => unlessMissing(readFile(path, 'utf8'))

export const writePrivately = (path: string, contents: string): Promise<void> =>
  writeAtomically(path, (file) => file.writeFile(contents))

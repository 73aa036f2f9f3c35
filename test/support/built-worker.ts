import { join } from 'node:path'
import { inject } from 'vitest'
import { buildWorker } from './workerd.ts'

let building: ReturnType<typeof buildWorker> | undefined

/** A build takes seconds, so the tests of one process share it. It is deleted with the command's. */
export function builtWorker() {
  building ??= buildWorker(join(inject('dist'), `worker-${process.pid}`))
  return building
}

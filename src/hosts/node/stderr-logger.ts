import { Logger, readLevel } from '../../http/logger.ts'

const FLUSH_MS = 50
const BACKLOG = 4 * 1024 * 1024

/** Writes many lines at a time. Once its reader falls far behind it drops lines, and never holds up a request. */
export function stderrLogger(level: string | undefined): Logger {
  const { stderr } = process
  let pending = ''
  const flush = (): void => {
    stderr.write(pending)
    pending = ''
  }
  // A log collector that goes away is no reason to stop serving.
  stderr.on('error', () => {})
  process.once('exit', flush)
  return new Logger(readLevel(level), (line) => {
    if (stderr.writableLength + pending.length > BACKLOG) return false
    if (pending === '') setTimeout(flush, FLUSH_MS).unref()
    pending += `${line}\n`
    return true
  })
}

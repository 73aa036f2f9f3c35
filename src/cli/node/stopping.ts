/** Resolves at Ctrl-C or SIGTERM, in place of ending the process. */
export function untilStopped(): Promise<void> {
  return new Promise((stop) => {
    process.once('SIGINT', stop).once('SIGTERM', stop)
  })
}

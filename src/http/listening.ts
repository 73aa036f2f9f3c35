// Starting and stopping an HTTP server.
import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import { fail } from '../protocol/errors.ts'

const DRAIN_MS = 10_000
/** Node's default of 511 drops connections when thousands of streams open at once. */
const BACKLOG = 4096

const PORT_ADVICE: Record<string, string> = {
  EADDRINUSE: 'stop what is using it, or choose another --port',
  EACCES: 'this user may not open that port, so choose another --port',
}

const isLoopback = (address: string): boolean => /^(::ffff:)?127\.|^::1$/.test(address)

export async function listen(
  server: Server,
  { host, port }: { host: string; port: number },
): Promise<{ url: string; exposed: boolean }> {
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), 'listening')
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException
    const advice = PORT_ADVICE[code] ?? "give one of this machine's addresses as --host"
    fail('UNAVAILABLE', `cannot listen on ${host} port ${port} (${code}): ${advice}`)
  }
  const { address, port: bound } = server.address() as AddressInfo
  const reachable = address === '0.0.0.0' || address === '::' ? '127.0.0.1' : address
  const url = `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${bound}`
  return { url, exposed: !isLoopback(address) }
}

/** Call it before the server listens. What it returns stops the server, once the requests in progress are answered. */
export function drainerOf(server: Server): () => Promise<void> {
  const sockets = new Set<Socket>()
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))))
  // A kept-alive connection becomes idle once its last answer has gone. Node never counts an unused one as idle.
  const closeIdle = (): void => {
    server.closeIdleConnections()
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy()
  }
  return async () => {
    const sweep = setInterval(closeIdle, 20)
    const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS)
    await new Promise((closed) => server.close(closed))
    clearInterval(sweep)
    clearTimeout(deadline)
  }
}

// The load generator: keep-alive connections on loopback that send prepared bytes, so that it costs little itself.
import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'

export interface Load {
  /** Connections are shared evenly among these. */
  urls: string[]
  /** The nth request, or undefined when there are no more. */
  request(n: number): Uint8Array | undefined
  connections?: number
  seconds: number
  /** Requests a second. Latency then counts from when each was due, so that a stall is not hidden. */
  rate?: number
}

export interface Measured {
  perSecond: number
  median: number
  p99: number
  slowest: number
  /** The generator's share of one core. */
  generator: number
}

export function httpRequest(method: string, path: string, apiKey: string, body?: unknown, headers = ''): Buffer {
  const text = body === undefined ? '' : JSON.stringify(body)
  const content = text && `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(text)}\r\n`
  return Buffer.from(
    `${method} ${path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer ${apiKey}\r\n${headers}${content}\r\n${text}`,
  )
}

const incoming = Buffer.alloc(1 << 20)

function openConnection(url: string): { send(request: Uint8Array): Promise<void>; close(): void } {
  let waiting: { resolve(): void; reject(error: Error): void } | undefined
  let head = ''
  /** Bytes of the body still to come; Infinity in a chunked one; undefined before the head is complete. */
  let remaining: number | undefined

  function read(length: number): boolean {
    if (remaining === undefined) {
      const seen = head.length
      head += incoming.latin1Slice(0, Math.min(length, 1024))
      const end = head.indexOf('\r\n\r\n')
      if (end < 0) return true
      if (head[9] !== '2') waiting?.reject(new Error(`the server refused a request: ${head}`))
      remaining = Number(/content-length: (\d+)/i.exec(head.slice(0, end))?.[1] ?? Infinity) + end + 4 - seen
      head = ''
    }
    remaining -= length
    if (
      remaining === 0 ||
      (remaining === Infinity && incoming.latin1Slice(Math.max(0, length - 5), length) === '0\r\n\r\n')
    ) {
      remaining = undefined
      waiting?.resolve()
    }
    return true
  }

  const socket = connect({
    host: '127.0.0.1',
    port: Number(new URL(url).port),
    noDelay: true,
    onread: { buffer: incoming, callback: read },
  })
  socket
    .on('error', (error) => waiting?.reject(error))
    .on('close', () => waiting?.reject(new Error('the server hung up')))
  return {
    send: (request) =>
      new Promise((resolve, reject) => {
        waiting = { resolve, reject }
        socket.write(request)
      }),
    close: () => socket.destroy(),
  }
}

/** Any answer but a 2xx fails the run. */
export async function runLoad({ urls, request, connections = 64, seconds, rate }: Load): Promise<Measured> {
  const latencies: number[] = []
  const cpu = process.cpuUsage()
  const start = performance.now()
  const end = start + seconds * 1000
  let sent = 0

  await Promise.all(
    Array.from({ length: connections }, async (_, lane) => {
      const connection = openConnection(urls[lane % urls.length] as string)
      try {
        for (let now = start; now < end; now = performance.now()) {
          const due = rate ? start + (sent * 1000) / rate : now
          const bytes = due < end ? request(sent++) : undefined
          if (!bytes) break
          if (due > now) await sleep(due - now)
          const began = due > now ? performance.now() : due
          await connection.send(bytes)
          latencies.push(performance.now() - began)
        }
      } finally {
        connection.close()
      }
    }),
  )

  const elapsed = performance.now() - start
  const { user, system } = process.cpuUsage(cpu)
  const sorted = Float64Array.from(latencies).sort()
  return {
    perSecond: (latencies.length * 1000) / elapsed,
    median: sorted[sorted.length >> 1] as number,
    p99: sorted[Math.floor(sorted.length * 0.99)] as number,
    slowest: sorted.at(-1) as number,
    generator: (user + system) / 1000 / elapsed,
  }
}

// A task's input as an A2A message, and an agent's events as an output. All are in the JSON form of A2A 1.0.
import { fail } from '../../protocol/errors.ts'
import { serialise } from '../delegate-http.ts'

export interface A2aPart {
  text?: string
  data?: unknown
  url?: string
  /** A file's bytes, in base64. */
  raw?: string
  filename?: string
  mediaType?: string
  metadata?: Record<string, unknown>
}

interface Message {
  role?: string
  parts?: A2aPart[]
  metadata?: Record<string, unknown>
}

interface Artifact {
  artifactId?: string
  name?: string
  parts?: A2aPart[]
}

interface Status {
  /** Such as `TASK_STATE_WORKING`. */
  state?: string
  message?: Message
}

/** A `StreamResponse`. It has one of these members. */
export interface A2aEvent {
  message?: Message
  task?: { id?: string; contextId?: string; status?: Status; artifacts?: Artifact[]; history?: Message[] }
  statusUpdate?: { taskId?: string; status?: Status }
  artifactUpdate?: { taskId?: string; artifact?: Artifact; append?: boolean; lastChunk?: boolean }
}

/** `{ a2a: message }` is the caller's own message. An agent that takes no data is sent the JSON as text. */
export function contentOf(input: unknown, takesData: boolean): Message {
  if (typeof input === 'string') return { parts: [{ text: input }] }
  const json = serialise(input ?? null)
  const data = JSON.parse(json)
  if (data?.a2a === undefined) return { parts: [takesData && data !== null ? { data } : { text: json }] }
  if (Array.isArray(data.a2a?.parts) && data.a2a.parts.length > 0) return data.a2a
  return fail('INVALID_REQUEST', "the input's a2a must be a message with parts, such as { parts: [{ text: 'Hello' }] }")
}

export const textOf = (parts: A2aPart[] = []): string => parts.map(({ text }) => text ?? '').join('')

/** What is known of one call to an agent, from the events so far. */
export class AgentTask {
  id: string | undefined
  status: Status = {}
  readonly #artifacts = new Map<unknown, A2aPart[]>()
  #lastSaid: Message | undefined

  get state(): string {
    return this.status.state?.replace('TASK_STATE_', '') ?? 'UNSPECIFIED'
  }

  apply({ message, task, statusUpdate, artifactUpdate }: A2aEvent): void {
    this.id ??= task?.id ?? statusUpdate?.taskId ?? artifactUpdate?.taskId
    this.status = task?.status ?? statusUpdate?.status ?? this.status
    // An agent may answer with a message, and make no task.
    if (message && this.id === undefined) this.status = { state: 'TASK_STATE_COMPLETED', message }
    else this.#lastSaid = message ?? task?.history?.findLast(({ role }) => role === 'ROLE_AGENT') ?? this.#lastSaid
    if (task?.artifacts?.length) this.#artifacts.clear()
    for (const artifact of task?.artifacts ?? []) this.#add(artifact, false)
    if (artifactUpdate?.artifact) this.#add(artifactUpdate.artifact, artifactUpdate.append)
  }

  /** What its artifacts hold, if it has any. */
  get produced(): unknown {
    return this.#artifacts.size > 0 ? outputOf([...this.#artifacts.values()]) : undefined
  }

  /** Its artifacts, or else its last message. */
  get output(): unknown {
    return this.produced ?? outputOf([(this.status.message ?? this.#lastSaid)?.parts ?? []])
  }

  #add({ artifactId, parts = [] }: Artifact, append: boolean | undefined): void {
    const key = artifactId ?? this.#artifacts.size
    const all = (append && this.#artifacts.get(key)) || []
    for (const part of parts) all.push(part)
    this.#artifacts.set(key, all)
  }
}

/** Text if all is text, the data if that is all there is, and otherwise the parts themselves. */
function outputOf(artifacts: A2aPart[][]): unknown {
  const parts = artifacts.flat()
  if (parts.length === 0) return null
  if (parts.every(({ text }) => text !== undefined)) return artifacts.map((one) => textOf(one)).join('\n')
  return parts.length === 1 && parts[0]?.data !== undefined ? parts[0].data : parts
}

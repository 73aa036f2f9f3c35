import { useEffect, useState } from 'preact/hooks'
import { isRegistryDown } from '../client/client.ts'
import type { Input, Operation, Reply } from '../protocol/routes/index.ts'
import { api, events } from './api.ts'
import { hasCode } from './errors.ts'

export interface Load<T> {
  /** The last answer stays while the next one loads, so that a page does not flicker. It outlasts an outage too. */
  data?: T
  error?: Error
  busy: boolean
  reload(): void
}

/** When a session ends, `useSession` replaces the page, and waits for any open form first. */
const keepsAnswer = (error: unknown): boolean => isRegistryDown(error) || hasCode(error, 'UNAUTHENTICATED')

/** Calls `fetcher` whenever `inputs` differ, and after every write from this page. */
export function useLoad<T>(fetcher: () => Promise<T>, inputs: unknown[]): Load<T> {
  const [reloads, setReloads] = useState(0)
  const [state, setState] = useState<{ key?: string; data?: T; error?: Error }>({})
  const key = JSON.stringify(inputs)
  const reload = (): void => setReloads((last) => last + 1)

  useEffect(() => {
    let wanted = true
    fetcher().then(
      (data) => wanted && setState({ key, data }),
      (error) =>
        wanted &&
        setState((last) => ({ key, error, data: last.key === key && keepsAnswer(error) ? last.data : undefined })),
    )
    events.addEventListener('changed', reload)
    return () => {
      wanted = false
      events.removeEventListener('changed', reload)
    }
  }, [key, reloads])

  return { data: state.data, error: state.error, busy: state.key !== key, reload }
}

/** The registry's reply to one request, which is sent again when `input` changes. */
export const useReply = <O extends Operation>(operation: O, input: Input<O>): Load<Reply<O>> =>
  useLoad(
    () => (api[operation] as (input: unknown) => Promise<unknown>)(input) as Promise<Reply<O>>,
    [operation, input],
  )

interface Outcome<T> {
  data?: T
  error?: Error
  busy: boolean
}

/** Runs `work` on request, as a form does. `clear` drops its outcome, even one that is still to come. */
export function useAction<A, T>(
  work: (argument: A) => Promise<T>,
): Outcome<T> & { start: (argument: A) => Promise<void>; clear: () => void } {
  const [state, setState] = useState<Outcome<T>>({ busy: false })
  async function start(argument: A): Promise<void> {
    const running = { busy: true }
    const end = (outcome: Outcome<T>): void => setState((last) => (last === running ? outcome : last))
    setState(running)
    try {
      end({ data: await work(argument), busy: false })
    } catch (error) {
      end({ error: error as Error, busy: false })
    }
  }
  return { ...state, start, clear: () => setState({ busy: false }) }
}

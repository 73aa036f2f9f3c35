import { useEffect, useState } from 'preact/hooks'
import type { Input, Operation, Reply } from '../protocol/routes/index.ts'
import { api, events } from './api.ts'

export interface Load<T> {
  /** The last answer stays while the next one loads, so that a page does not flicker. */
  data?: T
  error?: Error
  busy: boolean
  reload(): void
}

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
      (error) => wanted && setState({ key, error }),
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

/** Runs `work` on request, as a form does. */
export function useAction<A, T>(
  work: (argument: A) => Promise<T>,
): { data?: T; error?: Error; busy: boolean; start: (argument: A) => Promise<void> } {
  const [state, setState] = useState<{ data?: T; error?: Error; busy: boolean }>({ busy: false })
  async function start(argument: A): Promise<void> {
    setState({ busy: true })
    try {
      setState({ data: await work(argument), busy: false })
    } catch (error) {
      setState({ error: error as Error, busy: false })
    }
  }
  return { ...state, start }
}

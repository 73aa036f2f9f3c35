import { useEffect, useState } from 'preact/hooks'
import type { Input, Operation, Reply } from '../protocol/routes/index.ts'
import { api, news } from './api.ts'

export interface Load<T> {
  /** The last answer stays while the next one loads, so that a page does not flicker. */
  data?: T
  error?: Error
  busy: boolean
  reload(): void
}

/** Calls `fetcher` whenever `inputs` differ, and after every write from this page. */
export function useLoad<T>(fetcher: () => Promise<T>, inputs: unknown[]): Load<T> {
  const [turn, setTurn] = useState(0)
  const [outcome, setOutcome] = useState<{ question?: string; data?: T; error?: Error }>({})
  const question = JSON.stringify(inputs)
  const reload = (): void => setTurn((last) => last + 1)

  useEffect(() => {
    let wanted = true
    fetcher().then(
      (data) => wanted && setOutcome({ question, data }),
      (error) => wanted && setOutcome({ question, error }),
    )
    news.addEventListener('changed', reload)
    return () => {
      wanted = false
      news.removeEventListener('changed', reload)
    }
  }, [question, turn])

  return { data: outcome.data, error: outcome.error, busy: outcome.question !== question, reload }
}

/** The registry's reply to one request, which is sent again when `input` changes. */
export const useReply = <O extends Operation>(operation: O, input: Input<O>): Load<Reply<O>> =>
  useLoad(
    () => (api[operation] as (input: unknown) => Promise<unknown>)(input) as Promise<Reply<O>>,
    [operation, input],
  )

/** Runs `work` on request, as a form does. */
export function useAttempt<A, T>(
  work: (argument: A) => Promise<T>,
): { data?: T; error?: Error; busy: boolean; attempt: (argument: A) => Promise<void> } {
  const [outcome, setOutcome] = useState<{ data?: T; error?: Error; busy: boolean }>({ busy: false })
  async function attempt(argument: A): Promise<void> {
    setOutcome({ busy: true })
    try {
      setOutcome({ data: await work(argument), busy: false })
    } catch (error) {
      setOutcome({ error: error as Error, busy: false })
    }
  }
  return { ...outcome, attempt }
}

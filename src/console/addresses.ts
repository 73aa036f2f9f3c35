// Every view's address. Users' text only ever enters one percent-encoded.
import { useLocation } from 'preact-iso/router'

export type Query = Record<string, string | undefined>

/** The changes to a query that return every list to its first page. */
export const FIRST_PAGE: Query = { cursor: undefined, issued: undefined, excluded: undefined, page: undefined }

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter((pair): pair is [string, string] => !!pair[1])
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path
}

const under =
  (folder: string) =>
  (id: string | number, query?: Query): string =>
    withQuery(`/console/${folder}/${encodeURIComponent(id)}`, query)

export const to = {
  rankings: (query?: Query): string => withQuery('/', query),
  delegate: under('delegates'),
  attestation: under('attestations'),
  decision: under('decisions'),
  task: under('tasks'),
  party: under('parties'),
  entry: under('log'),
}

/** The page's query, and its address with some of that changed. */
export function useQuery(): { query: Query; changed: (changes: Query) => string; change: (changes: Query) => void } {
  const { path, query, route } = useLocation()
  const changed = (changes: Query): string => withQuery(path, { ...query, ...changes })
  return { query, changed, change: (changes) => route(changed(changes), true) }
}

/** A delegate's page, as of the time `at`, or else for the same date as the page that links to it. */
export function useDelegateAddress(skill: string, at?: string): (id: string) => string {
  const { as_of } = useLocation().query
  return (id) => to.delegate(id, { skill, as_of: at ?? as_of })
}

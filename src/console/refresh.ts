import { useEffect } from 'preact/hooks'

const REFRESH_MS = 15_000

/** Keeps a view current while its tab is visible. */
export function useRefresh(reload: () => void): void {
  useEffect(() => {
    const timer = setInterval(() => document.hidden || reload(), REFRESH_MS)
    return () => clearInterval(timer)
  }, [])
}

import { getHeapStatistics, setFlagsFromString } from 'node:v8'

const LARGE_HEAP_BYTES = 150e6

/**
 * Left alone, V8 lets a heap grow to several times what is in use before it collects. That is the quickest way while
 * the heap is small, and too costly once it is large. With 100,000 delegates, this cuts the peak from 540 to 420 MB.
 */
export function limitHeapGrowth(): void {
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return
    setFlagsFromString('--heap-growing-percent=30')
    clearInterval(timer)
  }, 250).unref()
}

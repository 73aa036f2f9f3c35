import { getHeapStatistics, setFlagsFromString } from 'node:v8'

const LARGE_HEAP_BYTES = 150e6

const FOR_LARGE_HEAP = [
  // Left alone, V8 lets a heap grow to several times what is in use. With 100,000 delegates, this cuts the peak from 540 to 420 MB.
  '--heap-growing-percent=30',
  // Its task hurries a full collection by marking on the main thread, where requests then wait for up to a second.
  '--no-incremental-marking-task',
]

/** V8's defaults are the quickest while the heap is small, so they are changed only once it is large. */
export function tuneLargeHeap(): void {
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return
    for (const flag of FOR_LARGE_HEAP) setFlagsFromString(flag)
    clearInterval(timer)
  }, 250).unref()
}

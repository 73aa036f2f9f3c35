// The little of Cloudflare's runtime that this host uses. Its own types would clash with Node's.

export interface Namespace {
  getByName(name: string): { fetch(request: Request | string, init?: RequestInit): Promise<Response> }
}

export interface ObjectState {
  storage: { kv: { get<T = string>(key: string): T | undefined; put(key: string, value: unknown): void } }
}

export interface Env {
  REGISTRY: Namespace
  CHECKPOINTS: Namespace
  VOUCHLOG_SECRET?: string
  VOUCHLOG_ADMIN_KEY?: string
  VOUCHLOG_PUBLIC_URL?: string
  VOUCHLOG_PUBLIC?: string | boolean
  VOUCHLOG_LOG_LEVEL?: string
}

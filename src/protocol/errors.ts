export const ERROR_CATEGORIES = [
  'runtime',
  'session',
  'transport',
  'identity',
  'capability',
  'quality',
  'policy',
  'security',
] as const
export const SEVERITIES = ['warning', 'error', 'fatal'] as const

export type ErrorCategory = (typeof ERROR_CATEGORIES)[number]
export type Severity = (typeof SEVERITIES)[number]

/** LDP's defaults for each category. */
export const CATEGORY_DEFAULTS: Record<ErrorCategory, { severity: Severity; retryable: boolean }> = {
  runtime: { severity: 'error', retryable: true },
  session: { severity: 'error', retryable: true },
  transport: { severity: 'warning', retryable: true },
  identity: { severity: 'error', retryable: false },
  capability: { severity: 'error', retryable: false },
  quality: { severity: 'warning', retryable: false },
  policy: { severity: 'fatal', retryable: false },
  security: { severity: 'fatal', retryable: false },
}

/** Every code that Vouchlog raises, with its HTTP status and LDP category. */
const ERROR_CODES = {
  INVALID_REQUEST: [400, 'policy'],
  INVALID_JSON: [400, 'policy'],
  INVALID_FILE: [400, 'policy'],
  INVALID_CONTRACT: [400, 'policy'],
  INVALID_CREDENTIAL: [400, 'security'],
  INVALID_PROOF: [400, 'security'],
  INVALID_KEY: [400, 'security'],
  WEAK_KEY: [400, 'security'],
  UNSUPPORTED_ALGORITHM: [400, 'security'],
  UNAUTHENTICATED: [401, 'identity'],
  FORBIDDEN: [403, 'policy'],
  PARTY_INACTIVE: [403, 'identity'],
  NOT_ACCREDITED: [403, 'policy'],
  NOT_FOUND: [404, 'identity'],
  UNKNOWN_PARTY: [404, 'identity'],
  UNKNOWN_DELEGATE: [404, 'identity'],
  UNKNOWN_SKILL: [404, 'capability'],
  EMPTY_POOL: [404, 'capability'],
  METHOD_NOT_ALLOWED: [405, 'policy'],
  CONFLICT: [409, 'policy'],
  TOO_LARGE: [413, 'policy'],
  BAD_SIGNATURE: [422, 'security'],
  UNKNOWN_KEY: [422, 'security'],
  KEY_RETIRED: [422, 'security'],
  KEY_COMPROMISED: [422, 'security'],
  CREDENTIAL_EXPIRED: [422, 'policy'],
  CREDENTIAL_NOT_YET_VALID: [422, 'policy'],
  CREDENTIAL_REVOKED: [422, 'policy'],
  CREDENTIAL_SUSPENDED: [422, 'policy'],
  STATUS_NOT_CHECKED: [422, 'policy'],
  CONTRACT_EXPIRED: [422, 'policy'],
  CONTRACT_VIOLATED: [422, 'policy'],
  NOT_WITNESSED: [422, 'security'],
  NO_EVIDENCE: [422, 'quality'],
  IDEMPOTENCY_KEY_REUSED: [422, 'policy'],
  RATE_LIMITED: [429, 'runtime'],
  INTERNAL: [500, 'runtime'],
  LOG_INCONSISTENT: [500, 'security'],
  UPGRADE_REQUIRED: [503, 'capability'],
  UNAVAILABLE: [503, 'runtime'],
  UNREACHABLE: [503, 'transport'],
} as const satisfies Record<string, readonly [number, ErrorCategory]>

export type ErrorCode = keyof typeof ERROR_CODES

/** An LdpError as it travels. Delegates choose their own codes, so `code` is any text. */
export interface LdpErrorBody {
  code: string
  category: ErrorCategory
  message: string
  severity: Severity
  retryable: boolean
  partial_output?: unknown
  /** The item of a list that was refused, and the message without its place. */
  item?: { position: number; reason: string }
}

export class LdpError extends Error {
  override readonly name = 'LdpError'
  readonly code: string
  readonly category: ErrorCategory
  readonly severity: Severity
  readonly retryable: boolean
  readonly partial_output?: unknown
  readonly item?: LdpErrorBody['item']
  readonly status: number

  constructor(
    body: Pick<LdpErrorBody, 'code' | 'category' | 'message'> & Partial<LdpErrorBody>,
    options: ErrorOptions & { status?: number } = {},
  ) {
    super(body.message, options)
    this.code = body.code
    this.category = body.category
    this.severity = body.severity ?? CATEGORY_DEFAULTS[body.category].severity
    this.retryable = body.retryable ?? CATEGORY_DEFAULTS[body.category].retryable
    this.partial_output = body.partial_output
    this.item = body.item
    this.status = options.status ?? 500
  }

  toJSON(): LdpErrorBody {
    const { code, category, message, severity, retryable, partial_output, item } = this
    return { code, category, message, severity, retryable, partial_output, item }
  }
}

export function ldpError(code: ErrorCode, message: string, options?: ErrorOptions): LdpError {
  const [status, category] = ERROR_CODES[code]
  return new LdpError({ code, category, message }, { ...options, status })
}

export function fail(code: ErrorCode, message: string, options?: ErrorOptions): never {
  throw ldpError(code, message, options)
}

/** Runs `work`, and says where a refusal arose: `observations[3]: …`. With a `position`, it also sets `item`. */
export function within<T>(place: string, work: () => T, position?: number): T {
  try {
    return work()
  } catch (error) {
    if (!(error instanceof LdpError)) throw error
    const item = position === undefined ? error.item : { position, reason: error.message }
    throw new LdpError({ ...error.toJSON(), message: `${place}: ${error.message}`, item }, { status: error.status })
  }
}

/** Someone else's text inside a message: quoted, escaped and short. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? String(value)
  return text.length > 120 ? `${text.slice(0, 119)}…` : text
}

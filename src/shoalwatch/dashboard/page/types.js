// What the server sends. views.py and charts.py make these.

/**
 * @typedef {object} Status
 * @property {string | null} problem
 * @property {Record<string, number> | null} counts
 * @property {boolean} crowded
 * @property {number | null} activity
 * @property {number | null} usual_activity
 * @property {string | null} state
 * @property {Record<string, Record<string, number>> | null} passage_today
 *
 * @typedef {object} Camera
 * @property {string} name
 * @property {"good" | "warn" | "bad" | "plain"} tone
 * @property {string} headline
 * @property {string} detail
 * @property {boolean} has_picture
 * @property {Status | null} status
 *
 * @typedef {{unix_s: number, offset_s: number, cameras: Camera[], problems: string[]}} Now
 * @typedef {"day" | "week" | "month" | "year"} Span
 * @typedef {(number | null)[]} Values
 * @typedef {{edges: number[], labels: string[]}} Bins
 * @typedef {Bins & {seen: number[], counts: Record<string, Values>, taxa: Record<string, number[]>}} Passage
 *
 * @typedef {object} FarmEvent
 * @property {string} camera
 * @property {string} kind
 * @property {number} start_s
 * @property {string} when
 * @property {number | null} seconds Null while it lasts.
 * @property {string} message
 * @property {string | null} clip
 *
 * @typedef {object} History
 * @property {string} title
 * @property {string} earlier
 * @property {string | null} later
 * @property {[number, string][]} ticks
 * @property {Bins & {values: Record<string, Values>}} lines
 * @property {Record<string, Values[]>} usual For each bin, its low, usual and high value.
 * @property {{day: string, label: string, values: Values}[]} by_hour
 * @property {Passage | null} passage
 * @property {[number, number][]} alerts
 * @property {FarmEvent[]} events
 * @property {boolean} more_events
 *
 * @typedef {object} Recording
 * @property {number} start_s
 * @property {number} end_s
 * @property {string} file
 * @property {number} asked_s
 * @property {number} offset_s
 * @property {boolean} is_last
 *
 * @typedef {{id: number, behaviour: string, start_s: number, seconds: number, day: string, when: string}} Mark
 *
 * @typedef {object} Teaching
 * @property {boolean} records
 * @property {Mark[]} marks
 * @property {{state: string, share: number | null, outcome: string} | null} job
 * @property {{labels: string[], scores: Record<string, string>, limits: string[]} | null} model
 * @property {"newest" | "earlier" | null} in_use
 *
 * @typedef {object} Settings
 * @property {string[]} destinations
 * @property {string[] | null} kinds
 * @property {string} quiet_period
 * @property {number} used_bytes
 * @property {number} quota_bytes
 * @property {boolean} for_phones
 *
 * @typedef {object} Answers
 * @property {Now} now
 * @property {History} history
 * @property {FarmEvent[]} alerts
 * @property {Recording} recording
 * @property {Teaching} teaching
 * @property {Settings} settings
 *
 * @typedef {object} Screen
 * @property {HTMLElement} element
 * @property {(now: Now) => unknown} showNow
 * @property {() => Promise<unknown>} refresh Fetch and draw what changes slowly.
 */

export {};

// The shapes of what the server sends and takes. The Python modules in the folder above make them.

/** @import * as Passage from "./passage/types.js" */
/** @import * as Stereo from "./stereo/types.js" */

/** @typedef {[x: number, y: number]} Point */
/** @typedef {[number, number, number, number]} Box Left, top, right and bottom; or a line's two ends. */
/** @typedef {"nobody" | "model" | "suggestion" | "person"} NameSource */
/** @typedef {{ id: number, description: string }} Step */

/**
 * @typedef {object} Job
 * @property {"idle" | "running" | "stopping" | "stopped" | "done" | "failed"} state
 * @property {string} task
 * @property {number | null} share
 * @property {number | null} left_s
 * @property {string} outcome
 * @property {boolean} needs_overwrite It was refused only because it would replace something.
 */

/**
 * @typedef {object} Status
 * @property {number} revision
 * @property {string} folder
 * @property {boolean} footage_chosen
 * @property {"survey" | "passage"} purpose
 * @property {Record<"analysed" | "incomplete" | "left_out" | "waiting" | "to_recount", number>} deployments
 * @property {boolean} unfinished
 * @property {{ total: number, confirmed: number, deployments_left: number, up_to_date: boolean }} max_ns
 * @property {Record<"pairs" | "uncalibrated" | "fish" | "checked", number> & Record<"proposing" | "up_to_date", boolean>} lengths
 * @property {{ total: number, checked: number, doubtful: number, lacks_line: boolean | null }} passage
 * @property {Job} analysis
 * @property {Job} calibration
 * @property {Job} training
 * @property {Job} export
 * @property {boolean} verifying
 * @property {boolean} tables_up_to_date
 * @property {string[]} failures
 * @property {Step | null} undo
 * @property {Step | null} redo
 */

/** @typedef {{ name: string, path: string, kind: "folder" | "footage" | "sheet" | "calibration" | "other" }} Entry */
/** @typedef {{ path: string, parent: string, entries: Entry[], left_out: number }} Listing */
/** @typedef {{ name: string, start: string, duration: string }} Correction */
/** @typedef {"start" | "duration" | "timezone" | "date_order" | "camera_clock" | "time_lapse" | "rate" | "effort" | "detector" | "species"} Option */

/**
 * @typedef {Record<Option | "sheet" | "purpose" | "calibration", string> & {
 *   inputs: string[], columns: Record<string, string>, corrections: Record<string, Correction>
 * }} Choices
 */

/** @typedef {{ meaning: string, description: string }} Meaning */
/** @typedef {{ name: string, found: boolean, length_s: number | null }} PlannedFile */

/**
 * @typedef {object} PlannedDeployment
 * @property {string} name
 * @property {PlannedFile[]} files
 * @property {PlannedFile[]} right_files
 * @property {string} grouping Why its files belong together.
 * @property {string} calibration
 * @property {string} camera
 * @property {string} start_time Empty if it is not known.
 * @property {string} clock When it was filmed, and where that was read.
 * @property {number | null} start_s Null is from touchdown.
 * @property {number | null} duration_s
 * @property {number | null} footage_s
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Plan
 * @property {PlannedDeployment[]} deployments
 * @property {{ deployment: string, file: string, cause: string }[]} skipped
 * @property {(Meaning & { title: string, example: string, answered: boolean })[]} columns
 * @property {{ column: string, cause: string, choices: Meaning[] }[]} questions
 * @property {{ question: string, answers: [order: string, date: string][] } | null} date_question
 * @property {string[]} notes
 */

/**
 * @typedef {object} DeploymentRow
 * @property {string} name
 * @property {"complete" | "partial" | "unreadable" | "waiting" | "left out"} status
 * @property {{ taxon: string, count: number, confirmed: boolean }[] | null} max_ns
 * @property {[number, number] | null} window
 * @property {boolean[]} checks Whether each thing to confirm has been.
 * @property {string[]} problems
 */

/**
 * @typedef {object} Peak
 * @property {string} taxon
 * @property {number} count
 * @property {number} sample
 * @property {number} time
 * @property {boolean} confirmed
 * @property {boolean} verified
 * @property {NameSource} named_by
 * @property {boolean} queued Unnamed fish beside named ones are not.
 */

/**
 * @typedef {object} Deployment
 * @property {string} name
 * @property {number} version
 * @property {string} status
 * @property {number} samples
 * @property {[number, number]} span
 * @property {string[]} problems
 * @property {{ start_s: number, end_s: number, cause: string }[]} gaps
 * @property {Peak[]} peaks
 * @property {boolean} confirmed_empty
 * @property {{ all: number[], chosen: number[], samples: number[] }} graph
 * @property {{ start_s: number, end_s: number, behaviour: string }[]} intervals
 * @property {(Passage.Line & { drawn_for: "clip" | "camera" | "folder" }) | null} line
 * @property {number} camera_clips
 * @property {boolean} paired
 * @property {number | null} scale Pixels to the centimetre.
 * @property {boolean} own_scale
 * @property {Box[]} ignored
 * @property {[number, number] | null} window
 */

/** @typedef {{ track: number, box: Box, taxon: string }} SeenFish */
/** @typedef {SeenFish & { named_by: NameSource, length_px: number | null, has_thumbnail: boolean }} Fish */
/** @typedef {{ time: number, sample: number, size: Point, fish: SeenFish[], jpeg: Blob }} VideoFrame */

/**
 * @typedef {object} Frame
 * @property {number} version
 * @property {number} sample
 * @property {number} time
 * @property {number} end_time
 * @property {string} file
 * @property {number} frame
 * @property {Point} size
 * @property {Fish[]} fish
 * @property {boolean} confirmed
 * @property {boolean} crowded
 * @property {boolean} in_window
 */

/**
 * @typedef {object} Track
 * @property {string} deployment
 * @property {number} track
 * @property {string} taxon
 * @property {NameSource} named_by
 * @property {number} sample
 * @property {number} time
 * @property {number} frames
 * @property {boolean} checked
 * @property {boolean} has_thumbnail
 */

/** @typedef {{ version: number, page: number, pages: number, count: number, taxa: string[], tracks: Track[] }} Tracks */

/**
 * @typedef {{ kind: "accept" | "reject" | "merge", tracks: number[] }
 *   | { kind: "rename", tracks: number[], taxon: string }
 *   | { kind: "accept-names", names: Record<number, string> }
 *   | { kind: "split" | "length", sample: number, track: number, points?: Box }
 *   | { kind: "box", sample: number, track?: number, box?: Box, taxon?: string }
 *   | { kind: "confirm", sample: number, names: Record<number, string>, taxon?: string }
 *   | { kind: "empty" }
 *   | { kind: "interval", start_s: number, end_s: number, behaviour: string }
 *   | { kind: "line", value: Box | null, upstream?: Passage.Side | null, whole_camera: boolean }
 *   | { kind: "crossing", track: number, verdict: "accept" | "reverse" | "reject", taxon: string }
 *   | { kind: "stereo", track: number, times: Stereo.Times, ends: Record<Stereo.Camera, Stereo.Ends>, resync: boolean }
 *   | { kind: "no-length", track: number }
 *   | { kind: "sync", times: Stereo.Times }
 *   | { kind: "ignore", value: Box[] }
 *   | { kind: "window", value: [number, number] | null }
 *   | { kind: "scale", value: number | null }} Edit
 */

/** @typedef {Step & { effects: string[] }} Saved */

/**
 * What an undo or a redo changed. It has a deployment if it lies in one alone.
 * @typedef {Step & {
 *   screen: string, deployment: string | null, sample: number | null, track: number | null, taxon: string | null, boxes: Box[]
 * }} Change
 */

/** @typedef {{ name: string, rank: string, family: string, genus: string }} Taxon */

/**
 * @typedef {object} Card
 * @property {string} id
 * @property {string} deployment
 * @property {number} track
 * @property {number} sample
 * @property {number} time_s
 * @property {boolean} sets_maxn
 * @property {string | null} name A person's.
 * @property {string | null} suggestion The model's.
 */

/** @typedef {{ cards: Card[], why: string, guess: string | null, alternatives: string[] }} Group */

/**
 * @typedef {Record<"tracks" | "named" | "rejected" | "suggested" | "unsure" | "taxa" | "maxns" | "maxns_named", number> & {
 *   state: "loading" | "ready" | "unavailable", message: string, settled: boolean, advice: string
 * }} NamingProgress
 */

/** @typedef {{ group: Group | null, progress: NamingProgress }} NextGroup */

/**
 * @typedef {object} Teaching
 * @property {{ deployment: string, sample: number, time: number, labelled: boolean }[]} frames
 * @property {number} labelled
 * @property {boolean} vouch_for_names Whether the detector has classes of its own to learn.
 * @property {string[]} detectors
 * @property {string[]} messages
 */

/**
 * @typedef {object} Results
 * @property {string[]} taxa
 * @property {[deployment: string, counts: (number | null)[]][]} rows
 * @property {[deployment: string, taxon: string][]} confirmed
 * @property {[deployment: string, taxon: string][]} suggested Those that rest on a suggested name.
 * @property {{ deployment: string, taxon: string, count: number }[]} unnamed The MaxN of fish with no name.
 * @property {Passage.Run[]} runs
 * @property {Stereo.TaxonLengths[]} lengths
 * @property {number} relations How many taxa have a length-weight relation.
 * @property {string | null} report
 * @property {string[]} tables
 * @property {string[]} formats
 * @property {string} sheet The one that an export starts with.
 * @property {string} timezone
 * @property {string[]} messages Of the latest export.
 */

/**
 * @typedef {object} CountedWindow
 * @property {number} version
 * @property {number} length_s Of the footage; 0 if it cannot be shown.
 * @property {string} fault
 * @property {[number, number]} window
 * @property {string} origin
 * @property {boolean} moved
 * @property {boolean} fixed_length A soak time was asked for.
 * @property {boolean} uncounted
 */

/**
 * What each GET gives.
 * @typedef {{
 *   status: Status,
 *   folders: Listing,
 *   choices: { choices: Choices, detectors: string[], species: string[], meanings: Meaning[] },
 *   plan: { plan: Plan | null, fault: string },
 *   deployments: { deployments: DeploymentRow[], total: number, skipped: string[], messages: string[] },
 *   deployment: Deployment,
 *   frame: Frame,
 *   tracks: Tracks,
 *   taxa: (Taxon & { deployments: number, total: number })[],
 *   "taxa/complete": { matches: Taxon[], spelling: string, meant: string | null },
 *   behaviours: string[],
 *   window: CountedWindow,
 *   cameras: Passage.CameraRow[],
 *   crossings: Passage.Crossing[],
 *   crossing: Passage.CrossingDetail,
 *   calibrations: Stereo.Calibrations,
 *   "stereo/pairs": Stereo.PairRow[],
 *   "stereo/fish": Stereo.StereoDeployment,
 *   "stereo/frames": Stereo.FramePair,
 *   teaching: Teaching,
 *   results: Results,
 *   "naming/progress": NamingProgress,
 *   "naming/next": NextGroup,
 *   "naming/tracks": { cards: Card[], count: number, pages: number },
 *   "naming/taxa": { taxon: string, named: number, suggested: number }[],
 * }} Answers
 */

/**
 * What each POST gives.
 * @typedef {Record<
 *   "retry" | "choices" | "deployments/leave-out" | "export" | "analysis/recount"
 *   | `${"analysis" | "training" | "calibration"}/${"start" | "stop"}`, unknown
 * > & {
 *   edit: Saved,
 *   undo: Change,
 *   redo: Change,
 *   "calibration/use": { lacking: string[] },
 *   "stereo/match": { match: Point | null },
 *   "stereo/preview": Stereo.Preview,
 *   "length-weight": { taxa: number, messages: string[] },
 *   "taxa/rename": Saved,
 *   "taxa/list": { names: number },
 *   "naming/decisions": NextGroup & { taxon: string },
 *   "naming/skips": NextGroup,
 *   "naming/model": { folder: string, taxa: number | string[] },
 * }} Replies
 */

/** @typedef {() => Promise<() => unknown>} Refresh It fetches, and gives a function that shows what came. */

/**
 * @typedef {object} Screen
 * @property {HTMLElement} element
 * @property {number} [scroll] How far down it opens.
 * @property {import("./lib/keys.js").Shortcut[]} [shortcuts]
 * @property {Refresh} [refresh] Called when the record has changed.
 * @property {() => unknown} [onStatus] Called about once a second.
 * @property {(change: Change, undone: boolean) => Promise<boolean>} [showChange] Whether it could show it.
 * @property {() => Promise<boolean>} [undoUnsaved] Whether there was anything to take back that is not saved yet.
 * @property {() => unknown} [onStale] After an edit was refused as stale. The default is to refresh.
 * @property {() => void} [close]
 */

export {};

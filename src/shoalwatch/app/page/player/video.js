// Video of any codec: the server decodes it, and sends each frame as a line of JSON with its boxes.

import { request, ServerGone } from "../lib/api.js";

/** @typedef {import("../types.js").VideoFrame} VideoFrame */

/** A longer step between two frames is a gap or a time-lapse, which nobody wants to sit through. */
const LONGEST_STEP_MS = 500;

/**
 * Frames are read only as fast as they are shown.
 * @param {"video" | "track-video"} path
 * @param {import("../lib/api.js").Query} query
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<VideoFrame>}
 */
export async function* readVideo(path, query, signal) {
  const { body } = await request(path, query, { signal });
  const reader = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
  const read = () => reader.read().catch(() => Promise.reject(new ServerGone()));
  let unfinished = "";
  for (let chunk = await read(); !chunk.done; chunk = await read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const { error, jpeg, ...frame } = JSON.parse(line);
      if (error) throw new Error(error);
      yield { ...frame, jpeg: jpegBlob(jpeg) };
    }
  }
}

/** @param {string} base64 */
export function jpegBlob(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  return new Blob([bytes], { type: "image/jpeg" });
}

/**
 * Show each frame at its time. If decoding is slower than that, the video runs slow and skips nothing.
 * @param {AsyncIterable<VideoFrame> | VideoFrame[]} frames
 * @param {number} speed
 * @param {AbortSignal} signal
 * @param {(frame: VideoFrame, picture: ImageBitmap) => void} show
 */
export async function playVideo(frames, speed, signal, show) {
  let [lastTime, due] = [Infinity, 0];
  try {
    for await (const frame of frames) {
      const picture = await createImageBitmap(frame.jpeg);
      const step = Math.min((1000 * (frame.time - lastTime)) / speed, LONGEST_STEP_MS);
      [lastTime, due] = [frame.time, Math.max(due + step, performance.now())];
      await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
      if (signal.aborted) return;
      show(frame, picture);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

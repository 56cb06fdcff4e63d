// Plays the coach's audio without gaps, and drops it at once on a barge-in.

import { levelOf } from "./level.js";

const RATE = 24_000;
// A reply starts this far ahead, so that its second piece has time to arrive.
const LEAD_SAMPLES = 0.06 * RATE;
const MAX_QUEUED_SAMPLES = 120 * RATE;

export class Speaker {
  #context;
  #analyser;
  #sources = new Set();
  #end = 0;

  // At the audio's own rate, pieces join sample to sample and the browser resamples them as one.
  constructor(context = new AudioContext({ sampleRate: RATE })) {
    this.#context = context;
    this.#analyser = new AnalyserNode(context, { fftSize: 1024 });
    this.#analyser.connect(context.destination);
  }

  get playing() {
    return this.#sources.size > 0;
  }

  get level() {
    if (!this.playing) return 0;
    const samples = new Float32Array(this.#analyser.fftSize);
    this.#analyser.getFloatTimeDomainData(samples);
    return levelOf(samples);
  }

  play(pcm) {
    const samples = new Int16Array(pcm, 0, pcm.byteLength >> 1);
    const now = Math.ceil(this.#context.currentTime * RATE);
    if (samples.length === 0 || this.#end - now > MAX_QUEUED_SAMPLES) return;
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
    buffer.copyToChannel(
      Float32Array.from(samples, (sample) => sample / 0x8000),
      0,
    );
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.onended = () => this.#sources.delete(source);
    source.connect(this.#analyser);
    const start = this.#end > now ? this.#end : now + LEAD_SAMPLES;
    source.start(start / RATE);
    this.#end = start + samples.length;
    this.#sources.add(source);
  }

  flush() {
    this.#sources.forEach((source) => source.stop());
    this.#sources.clear();
    this.#end = 0;
  }

  close() {
    this.flush();
    this.#context.close();
  }
}

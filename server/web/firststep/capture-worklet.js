// Runs on the audio thread: resamples the microphone to 16 kHz and posts it in 20 ms frames.

const RATE = 16_000;
const FRAME_SAMPLES = 320;
// Half of the filter's length, in samples of the lower rate. With this cutoff and a Blackman
// window, it passes up to 6.6 kHz and has stopped by 8 kHz, where aliasing would begin.
const REACH = 32;
const CUTOFF = 0.455;

/** A polyphase windowed-sinc resampler from `rate` to 16 kHz. */
class Resampler {
  #rate;
  #phaseStep;
  #filters;
  // Each sample is written twice, so that the latest ones can always be read in one run.
  #recent;
  #head = 0;
  // Where the next output falls after the newest input, in 1/RATE of an input sample.
  #offset = 0;

  constructor(rate) {
    this.#rate = rate;
    this.#phaseStep = gcd(rate, RATE);
    const stretch = Math.max(1, rate / RATE);
    const half = Math.ceil(REACH * stretch);
    const phases = RATE / this.#phaseStep;
    this.#filters = Array.from({ length: phases }, (_, i) =>
      lowPass(half, CUTOFF / stretch, i / phases),
    );
    this.#recent = new Float32Array(4 * half);
  }

  push(sample, emit) {
    const recent = this.#recent;
    const taps = recent.length / 2;
    recent[this.#head] = recent[this.#head + taps] = sample;
    const head = (this.#head = (this.#head + 1) % taps);
    for (; this.#offset < RATE; this.#offset += this.#rate) {
      const filter = this.#filters[this.#offset / this.#phaseStep];
      let sum = 0;
      for (let tap = 0; tap < taps; tap++) sum += filter[tap] * recent[head + tap];
      emit(sum);
    }
    this.#offset -= RATE;
  }
}

function lowPass(half, cutoff, shift) {
  return Float32Array.from({ length: 2 * half }, (_, tap) => {
    const x = Math.PI * (tap - half + 1 - shift);
    const window = 0.42 + 0.5 * Math.cos(x / half) + 0.08 * Math.cos((2 * x) / half);
    return window * (x === 0 ? 2 * cutoff : Math.sin(2 * cutoff * x) / x);
  });
}

function gcd(a, b) {
  return b === 0 ? a : gcd(b, a % b);
}

class Capture extends AudioWorkletProcessor {
  #resampler = new Resampler(Math.round(sampleRate));
  #frame = new Int16Array(FRAME_SAMPLES);
  #filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) this.#resampler.push(sample, this.#collect);
    return true;
  }

  #collect = (sample) => {
    this.#frame[this.#filled++] = Math.round(Math.max(-1, Math.min(1, sample)) * 0x7fff);
    if (this.#filled < FRAME_SAMPLES) return;
    this.port.postMessage({ frame: this.#frame.buffer, time: currentTime });
    this.#filled = 0;
  };
}

registerProcessor("firststep-capture", Capture);

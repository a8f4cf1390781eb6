// Runs on the audio thread, and posts the microphone's samples in 16 bits.

const BLOCK = Math.round(sampleRate / 20);

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    #block = [];

    process([[samples = []]]) {
      for (const sample of samples) this.#block.push(Math.round(32767 * Math.max(-1, Math.min(1, sample))));
      if (this.#block.length >= BLOCK) this.port.postMessage(Int16Array.from(this.#block.splice(0)));
      return true;
    }
  },
);

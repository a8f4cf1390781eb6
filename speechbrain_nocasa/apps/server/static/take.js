// The buttons that record a take and send it, and keep it until it is scored.

import { startStreaming } from "./live.js";
import { startRecording } from "./microphone.js";
import { check, score } from "./server.js";
import { hush } from "./voice.js";

// People press Stop on their last sound.
const STOP_MILLISECONDS = 300;
// A take past the server's limit would be refused whole.
const SPARE_SECONDS = 5;

export class TakeControls {
  #state = "idle";
  #take;
  #recording;
  #request;

  // `task` gives what to send, or throws why there is nothing yet. `show` is
  // given the card and the task, and returns what to say about it. `follow` may
  // give, for a task, what is to be done with its words as they are settled.
  constructor(root, { task, show, onState = () => {}, follow = () => null }) {
    Object.assign(this, { root, task, show, onState, follow });
    this.part = (name) => root.querySelector(`.${name}`);
    this.part("record").onclick = () => this.#press();
    this.part("resend").onclick = () => this.send(this.#take);
    this.part("cancel").onclick = () => {
      this.#request.abort();
      this.#keep("Cancelled.");
    };
  }

  say(text, isFault = false) {
    this.part("status").textContent = text.charAt(0).toUpperCase() + text.slice(1);
    this.part("status").classList.toggle("fault", isFault);
  }

  // Drops the take, and whatever is being done with it.
  reset() {
    this.#request?.abort();
    this.#recording?.stop();
    this.#take = null;
    this.#enter("idle", "");
  }

  async send(take) {
    if (!["idle", "sending"].includes(this.#state)) return this.say("Stop the recording first.", true);
    await this.#score(take, this.#replaceRequest().signal);
  }

  async #score(take, signal, streamed) {
    this.#take = take;
    try {
      const task = this.task();
      hush();
      this.#enter("sending", "Listening…");
      const card = await score(task, take, signal, streamed);
      if (signal.aborted) return;
      // A refused take may only have had the wrong text or language.
      if (card.dataset.status === "ok") this.#take = null;
      this.#enter("idle", "");
      this.say(this.show(card, task));
    } catch ({ message }) {
      if (!signal.aborted) this.#keep(`${message}.`);
    }
  }

  #press() {
    if (this.#state === "idle") return this.#record();
    if (this.#state !== "recording") return;
    this.#enter("stopping", "");
    setTimeout(this.#recording.stop, STOP_MILLISECONDS);
  }

  async #record() {
    const { signal } = this.#replaceRequest();
    let task, recording;
    try {
      task = this.task();
      this.#enter("starting", "One moment…");
      await check(task);
      if (signal.aborted) return;
      recording = this.#recording = await startRecording();
    } catch ({ message }) {
      if (!signal.aborted) this.#enter("idle", `${message}.`, true);
      return;
    }
    const onWords = this.follow(task);
    const live = onWords && (await startStreaming(recording.stream, task.fields, onWords, signal));
    if (signal.aborted) return recording.stop();
    hush();
    this.#enter("recording", "Speak now, then press Stop.");
    const clock = this.#runClock(task.longest - SPARE_SECONDS);
    const take = await recording.take;
    clearInterval(clock);
    if (signal.aborted) return;
    this.#score(take, signal, live?.finish());
  }

  #runClock(longest) {
    const started = Date.now();
    const tick = () => {
      const seconds = Math.floor((Date.now() - started) / 1000);
      this.part("clock").textContent = `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
      if (seconds >= longest) this.#press();
    };
    tick();
    return setInterval(tick, 250);
  }

  #replaceRequest() {
    this.#request?.abort();
    return (this.#request = new AbortController());
  }

  #keep(reason) {
    this.#enter("idle", `${reason} Your recording is kept.`, true);
  }

  #enter(state, message, isFault) {
    const [record, cancel, resend] = ["record", "cancel", "resend"].map(this.part);
    const focused = document.activeElement;
    this.root.dataset.state = this.#state = state;
    record.textContent = ["recording", "stopping"].includes(state) ? "Stop" : "Record";
    // A button that is really disabled loses the keyboard's focus.
    record.setAttribute("aria-disabled", !["idle", "recording"].includes(state));
    cancel.hidden = state !== "sending";
    resend.hidden = !(state === "idle" && this.#take);
    if ([cancel, resend].includes(focused) && focused.hidden) {
      [resend, cancel, record].find((button) => !button.hidden).focus();
    }
    this.say(message, isFault);
    this.onState(state);
  }
}

// Trying one word of a reading alone, until it gets better.

import { chosen, isOffered, languageCode } from "./settings.js";
import { TakeControls } from "./take.js";
import { hush, speak, voiceFor } from "./voice.js";

const dialog = document.querySelector("#practice");
const part = (selector) => dialog.querySelector(selector);
const NAMES = { good: "good", fair: "nearly" };
const SHOWN_TRIES = 4;
let current;

// `word` is a marked word of a card.
function markOf(word) {
  const grade = word.classList[1];
  return { grade, score: Number(word.dataset.score), name: word.dataset.score ?? "✗" };
}

function badge(tag, label, { grade, name }) {
  const textContent = `${label}: ${name}${grade in NAMES ? `, ${NAMES[grade]}` : ""}`;
  return Object.assign(document.createElement(tag), { className: `badge ${grade}`, textContent });
}

function showTries() {
  const [first, ...later] = current.marks.map((mark, count) => badge("li", count ? `Try ${count}` : "In your reading", mark));
  part("#tries").replaceChildren(first, ...later.slice(-SHOWN_TRIES));
}

function compare(before, now) {
  if (now.grade === "good") return before.grade === "good" ? "Right again!" : "Better! You got it.";
  // A word of a fluency card has no score, so only a pass is known to be better.
  const hasPassed = now.grade in NAMES && !(before.grade in NAMES);
  if (hasPassed || now.score > before.score) return "Better! Keep going.";
  return now.score < before.score ? "Not this time. Try again." : "The same as before. Try again.";
}

const controls = new TakeControls(part(".take"), {
  task() {
    const longest = document.body.dataset.longestClip;
    return { route: "score", fields: { prompt: current.text, language: current.language }, longest };
  },

  show(card) {
    part("#try").replaceChildren(card);
    const word = card.querySelector(".word");
    if (!word) return "Try again.";
    const [before, now] = [current.marks.at(-1), markOf(word)];
    current.marks.push(now);
    current.note.querySelector(".badge")?.remove();
    current.note.lastElementChild.before(badge("span", "Now", now));
    showTries();
    return compare(before, now);
  },

  onState(state) {
    // Nothing may play into the microphone.
    part(".actions").inert = state !== "idle";
    if (state === "recording") part("#try").replaceChildren();
  },
});

function open(practised) {
  const { word, note, text, voice } = (current = practised);
  hush();
  part("h2").className = word.className;
  part("h2").replaceChildren(word.firstElementChild.cloneNode(true));
  part(".advice").replaceChildren(...note.querySelector("p").cloneNode(true).childNodes);
  part("#hear-mine").hidden = !word.dataset.start;
  Object.assign(part("#hear-mine").dataset, { start: word.dataset.start, end: word.dataset.end });
  part("#hear-voice").hidden = !voice;
  part("#hear-voice").onclick = () => speak(text, voice);
  part("#try").replaceChildren();
  showTries();
  dialog.showModal();
  part(".record").focus();
}

dialog.onclose = () => {
  controls.reset();
  hush();
};

// Gives each note on a word a button that opens its practice.
export function offerPractice(card) {
  if (!isOffered("read", "score")) return;
  const words = card.querySelectorAll(".prompt .word");
  const { language } = chosen("read", "score");
  const voice = voiceFor(languageCode());
  for (const note of card.querySelectorAll(".note[data-word]")) {
    const word = words[note.dataset.word];
    const text = word.firstElementChild.textContent;
    const practised = { word, note, text, language, voice, marks: [markOf(word)] };
    const button = Object.assign(document.createElement("button"), { className: "plain try", textContent: "Try it" });
    button.setAttribute("aria-label", `Try it: ${text}`);
    button.onclick = () => open(practised);
    note.append(button);
  }
}

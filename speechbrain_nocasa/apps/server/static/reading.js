// Reading a text, and seeing whether it went better than last time.

import { offerExamples, TEXTS } from "./examples.js";
import { languageCode } from "./settings.js";

const field = document.querySelector("#prompt");
const lit = document.querySelector("#lit");
const LONGEST_SENTENCE = 120;
let last = {};

// The whole text must be in sight while it is read.
function fit() {
  field.classList.toggle("passage", field.value.length > LONGEST_SENTENCE);
  field.style.height = "auto";
  field.style.height = `${field.scrollHeight + field.offsetHeight - field.clientHeight}px`;
}

field.oninput = window.onresize = fit;
const updateExamples = offerExamples(document.querySelector("#example"), field, () => TEXTS[languageCode()]);

export const reading = {
  open() {
    updateExamples();
    fit();
  },

  fields() {
    if (field.value.trim()) return { prompt: field.value };
    field.focus();
    throw new Error("first type what you will read");
  },

  // Covers the text with a copy, and gives what colours that copy's words.
  lightUp() {
    const letters = [...field.value];
    const unread = new Text(field.value);
    let done = 0;
    lit.replaceChildren(unread);
    return (words) => {
      for (const { text, offset, verdict } of words) {
        const word = Object.assign(document.createElement("span"), { className: verdict, textContent: text });
        unread.before(letters.slice(done, offset).join(""), word);
        done = offset + [...text].length;
      }
      unread.data = letters.slice(done).join("");
      unread.previousSibling.scrollIntoView({ block: "nearest", behavior: "smooth" });
    };
  },

  dim: () => lit.replaceChildren(),

  remark(card, task) {
    const score = card.querySelector(".scores .main dd")?.textContent;
    const key = JSON.stringify(task);
    const before = last.key === key && last.score;
    if (score) last = { key, score };
    return before && score ? `Last time: ${before}. This time: ${score}.` : "";
  },
};

// A drill between like words: say the chosen one, and see which was heard.

import { offerExamples, PAIRS } from "./examples.js";
import { languageCode } from "./settings.js";

const field = document.querySelector("#texts");
const targets = document.querySelector("#targets");
const texts = () => field.value.split(/[,/]/).map((text) => text.trim()).filter(Boolean);
let right = 0;
let tries = 0;

function choiceOf(text, place) {
  const label = document.createElement("label");
  const radio = document.createElement("input");
  label.append(Object.assign(radio, { type: "radio", name: "target", value: text, checked: !place }), text);
  return label;
}

field.oninput = () => {
  right = tries = 0;
  targets.querySelector("div").replaceChildren(...texts().map(choiceOf));
  targets.hidden = texts().length < 2;
};
// A browser may have put back what was typed before a reload.
field.oninput();
const updateExamples = offerExamples(document.querySelector("#pair"), field, () => PAIRS[languageCode()]);

export const drill = {
  open: updateExamples,

  fields() {
    if (texts().length > 1) return { texts: texts() };
    field.focus();
    throw new Error("first type two words, with a comma between them");
  },

  remark(card) {
    const { choice, status } = card.dataset;
    if (status !== "ok") return "";
    const radios = [...targets.querySelectorAll("input")];
    const place = radios.findIndex((radio) => radio.checked);
    const isRight = choice === radios[place].value;
    const next = radios[(place + isRight) % radios.length];
    next.checked = true;
    const tally = `${(right += isRight)} of ${++tries} so far.`;
    return isRight ? `Right! ${tally} Now say “${next.value}”.` : `Not yet. ${tally} Try “${next.value}” again.`;
  },
};

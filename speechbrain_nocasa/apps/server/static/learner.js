// The learner's page: joins the chosen activity to the recorder and the card.

import { drill } from "./drill.js";
import { offerPractice } from "./practice.js";
import { reading } from "./reading.js";
import { chosen, lockSettings, onSettings } from "./settings.js";
import { TakeControls } from "./take.js";

const $ = (selector) => document.querySelector(selector);
const sections = document.querySelectorAll("[data-activity]");
const freeAnswer = { open() {}, fields: () => ({}), remark: () => "" };
const activities = { read: reading, drill, speak: freeAnswer };

const controls = new TakeControls($("#take"), {
  task() {
    const { name, route, language } = chosen();
    const { longest, longestClip } = document.body.dataset;
    const fields = { ...activities[name].fields(), language };
    return { name, route, fields, longest: name === "drill" ? longestClip : longest };
  },

  show(card, task) {
    $("#card").replaceChildren(card);
    $("#feedback .legend").hidden = !card.querySelector(".word");
    $("#feedback").hidden = false;
    offerPractice(card);
    $("#feedback").scrollIntoView({ block: "nearest" });
    const isScored = card.dataset.status === "ok";
    return activities[task.name].remark(card, task) || (isScored ? "Here is how it went." : "Try again.");
  },

  follow: ({ name, route }) => name === "read" && route === "score" && reading.lightUp(),

  onState(state) {
    if (state === "idle") reading.dim();
    // What is asked must not change under a take.
    lockSettings(state !== "idle");
    $("#prompt").readOnly = $("#texts").readOnly = state !== "idle";
    for (const control of document.querySelectorAll("#targets, #task .link")) control.inert = state !== "idle";
    if (["recording", "sending"].includes(state)) $("#feedback").hidden = true;
    if (state === "recording") $("[data-activity]:not([hidden])").scrollIntoView({ block: "nearest" });
  },
});

onSettings((name) => {
  for (const section of sections) section.hidden = section.dataset.activity !== name;
  activities[name].open();
});

$("#take .file input").onchange = ({ target }) => {
  if (target.files.length) controls.send(target.files[0]);
  target.value = "";
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  if (!$("#practice").open) controls.send(event.dataTransfer.files[0]);
};

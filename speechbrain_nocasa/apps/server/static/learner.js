const $ = (selector) => document.querySelector(selector);
const form = $("form");
const button = $("#record");
const say = (text) => ($("#status").textContent = text);
let recorder = null;

function hasPrompt() {
  const fields = new FormData(form);
  if (fields.get("prompt").trim() || fields.get("route") === "fluency") return true;
  say("First type what you will read.");
  $("#prompt").focus();
  return false;
}

async function score(recording) {
  if (!recording || recorder || button.disabled || !hasPrompt()) return;
  const fields = new FormData(form);
  fields.set("audio", recording, "recording");
  $("#feedback").hidden = button.disabled = true;
  say("Listening…");
  try {
    const reply = await fetch(fields.get("route"), {
      method: "POST",
      body: fields,
      headers: { Accept: "text/html" },
    });
    if (!reply.ok) return say(`No score: ${(await reply.json()).message}.`);
    // The server has escaped the learner's text.
    $("#card").innerHTML = await reply.text();
    URL.revokeObjectURL($("audio").src);
    $("audio").src = URL.createObjectURL(recording);
    $("#feedback").hidden = false;
    $("#feedback").scrollIntoView({ behavior: "smooth", block: "nearest" });
    say("");
  } catch {
    say("The server did not answer. Try again.");
  } finally {
    button.disabled = false;
  }
}

async function record() {
  let stream;
  button.disabled = true;
  try {
    // These filters eat the weak sounds that are being scored.
    const audio = { echoCancellation: false, noiseSuppression: false };
    stream = await navigator.mediaDevices.getUserMedia({ audio });
  } catch {
    return say(
      window.isSecureContext
        ? "The microphone is not available. Allow it, or choose a file."
        : "Browsers record only over HTTPS or on localhost. Choose a file.",
    );
  } finally {
    button.disabled = false;
  }
  recorder = new MediaRecorder(stream);
  recorder.onstart = () => show("■ Stop", "Recording. Read it now.");
  recorder.ondataavailable = ({ data }) => {
    stream.getTracks().forEach((track) => track.stop());
    recorder = null;
    button.disabled = false;
    show("● Record", "");
    score(data);
  };
  recorder.start();
}

function show(label, status) {
  button.textContent = label;
  button.classList.toggle("recording", recorder !== null);
  say(status);
}

// Each route has its own languages. A choice carries over where it can.
function showLanguages(event) {
  const route = new FormData(form).get("route");
  const chosen = event?.target.selectedOptions?.[0].text;
  for (const group of form.querySelectorAll("[data-route]")) {
    group.hidden = group.disabled = group.dataset.route !== route;
    for (const option of group.querySelectorAll("option")) {
      if (option.text === chosen) option.selected = true;
    }
  }
}

form.onchange = showLanguages;
showLanguages();
button.onclick = () => {
  if (!recorder) return hasPrompt() && record();
  // People press Stop on their last sound.
  button.disabled = true;
  setTimeout(() => recorder?.stop(), 300);
};
$("#drop input").onchange = ({ target }) => {
  score(target.files[0]);
  target.value = "";
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  score(event.dataTransfer.files[0]);
};

// Requests to the server. A task is a `route` and its form's `fields`.

// A busy server must not keep a learner from starting to read.
const CHECK_MILLISECONDS = 4000;
const UNUSABLE = 422;

function post(route, fields, signal) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) body.append(name, value);
  }
  return fetch(route, { method: "POST", body, signal, headers: { Accept: "text/html" } });
}

async function refusal(reply) {
  // A proxy's own error is not JSON.
  const { message } = await reply.json().catch(() => ({}));
  return new Error(message ?? `the server has a fault (${reply.status})`);
}

// Throws if the text cannot be scored. Any other trouble can wait for the take.
export async function check({ route, fields }) {
  if (!(fields.prompt || fields.texts)) return;
  const signal = AbortSignal.timeout(CHECK_MILLISECONDS);
  const reply = await post("check", { ...fields, route }, signal).catch(() => null);
  if (reply?.status === UNUSABLE) throw await refusal(reply);
}

// Gives the card of a recording, which is not posted if it was `streamed`.
export async function score(task, audio, signal, streamed) {
  const holder = document.createElement("div");
  // The server has escaped the learner's text.
  holder.innerHTML = (await streamed) ?? (await upload(task, audio, signal));
  return holder.querySelector(".result");
}

async function upload({ route, fields }, audio, signal) {
  const reply = await post(route, { ...fields, audio }, signal).catch(() => null);
  if (!reply) throw new Error("the server did not answer");
  if (!reply.ok) throw await refusal(reply);
  return reply.text();
}

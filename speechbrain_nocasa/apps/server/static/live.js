// Sends a reading while it is recorded. If that fails, the take is posted whole.

const RATE = 16000;
const START_MILLISECONDS = 500;

// `onWords` is given each run of settled words. Gives `finish`, whose promise
// has the card's HTML or else null.
export async function startStreaming(microphone, fields, onWords, signal) {
  const sound = await capture(microphone).catch(() => null);
  if (!sound) return { finish: async () => null };
  const socket = new WebSocket(new URL("stream", location).href.replace(/^http/, "ws"));
  const waiting = [JSON.stringify({ ...fields, rate: sound.context.sampleRate, card: true })];
  const send = (...messages) => {
    if (socket.readyState > WebSocket.OPEN) return;
    waiting.push(...messages);
    if (socket.readyState === WebSocket.OPEN) for (const message of waiting.splice(0)) socket.send(message);
  };
  socket.onopen = () => send();
  sound.port.onmessage = ({ data }) => send(data);

  const stop = () => {
    sound.port.onmessage = null;
    if (sound.context.state !== "closed") sound.context.close().catch(() => {});
  };
  const card = new Promise((resolve) => {
    socket.onmessage = ({ data }) => {
      const { words, card } = JSON.parse(data);
      if (words) onWords(words);
      if (card) resolve(card);
    };
    socket.onclose = () => resolve(null);
  }).finally(stop);
  signal.addEventListener("abort", () => socket.close());
  if (signal.aborted) socket.close();
  // A browser may pause the sound while its recorder goes on.
  sound.context.onstatechange = () => sound.port.onmessage && sound.context.state !== "running" && socket.close();
  return {
    finish() {
      stop();
      send("end");
      return card;
    },
  };
}

async function capture(microphone) {
  // Some browsers take a microphone only at its own rate.
  return listen(microphone, { sampleRate: RATE }).catch(() => listen(microphone, {}));
}

async function listen(microphone, options) {
  const context = new AudioContext(options);
  try {
    const source = context.createMediaStreamSource(microphone);
    await context.audioWorklet.addModule("static/capture.js");
    const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 };
    const node = source.connect(new AudioWorkletNode(context, "capture", mono));
    // With no sound card it never starts, and never says so.
    await Promise.race([context.resume(), new Promise((_, reject) => setTimeout(reject, START_MILLISECONDS))]);
    return { context, port: node.port };
  } catch (error) {
    context.close();
    throw error;
  }
}

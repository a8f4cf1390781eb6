// Records one take.

// Gives its `stream`, `stop`, and the `take` that this or an unplugged microphone ends.
export async function startRecording() {
  let stream;
  try {
    // These filters eat the weak sounds that are being scored.
    const audio = { echoCancellation: false, noiseSuppression: false };
    stream = await navigator.mediaDevices.getUserMedia({ audio });
  } catch {
    throw new Error(
      window.isSecureContext
        ? "the microphone is not available. Plug one in, and let this page use it"
        : "browsers record only over HTTPS or on localhost",
    );
  }
  const recorder = new MediaRecorder(stream);
  const parts = [];
  recorder.ondataavailable = ({ data }) => parts.push(data);
  const take = new Promise((resolve) => {
    recorder.onstop = () => {
      for (const track of stream.getTracks()) track.stop();
      resolve(new File(parts, "take"));
    };
  });
  await new Promise((resolve) => {
    recorder.onstart = resolve;
    recorder.start();
  });
  return { stream, take, stop: () => recorder.stop() };
}

// Records one take.

// Gives `stop`, and the `take` that it ends. An unplugged microphone ends it too.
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
  return { take, stop: () => recorder.stop() };
}

// Says a word in one of this device's own voices, if it has the language.

const synthesis = window.speechSynthesis;
// Browsers start to list their voices when they are first asked.
synthesis?.getVoices();

// A voice that is not local would send the word to its maker.
export const voiceFor = (code) =>
  synthesis?.getVoices().find(({ localService, lang }) => localService && lang.split(/[-_]/)[0] === code);

export function speak(text, voice) {
  hush();
  const utterance = new SpeechSynthesisUtterance(text.toLowerCase());
  synthesis.speak(Object.assign(utterance, { voice, lang: voice.lang, rate: 0.8 }));
}

export function hush() {
  synthesis?.cancel();
  for (const audio of document.querySelectorAll("audio")) audio.pause();
}

document.addEventListener("play", () => synthesis?.cancel(), true);

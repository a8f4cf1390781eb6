// Something to start with, by language code.

export const TEXTS = {
  en: [
    "I think it is time to go.",
    "The three little sheep live near a very wide river.",
    "Please bring your red umbrella to the library on Thursday.",
  ],
  id: ["Adik bermain bola di halaman.", "Kami pergi ke sekolah setiap pagi."],
  ms: ["Saya suka membaca buku di rumah.", "Kami pergi ke sekolah setiap pagi."],
  ta: ["அம்மா பால் கொடுத்தார்.", "நான் தினமும் பள்ளிக்குச் செல்கிறேன்."],
};

export const PAIRS = {
  en: ["ship, sheep", "think, sink", "rice, lice", "vest, west", "bad, bed", "full, fool", "wash, watch"],
  id: ["batu, baru", "tali, tari"],
  ms: ["batu, baru", "tali, tari"],
  ta: ["பல், கல்", "படம், குடம்"],
};

// Makes a button put the next example into a field, and returns what updates it.
export function offerExamples(button, field, examples) {
  button.onclick = () => {
    const own = examples();
    field.value = own[(own.indexOf(field.value) + 1) % own.length];
    field.dispatchEvent(new Event("input"));
  };
  return () => (button.hidden = !examples());
}

// Plays a card's recording, or the stretch that a pressed word stands for.

// A word's times can miss a little of its first and last sounds.
const MARGIN = 0.05;
let playing = null;

async function play(audio, start, end = Infinity) {
  if (playing?.audio !== audio) playing?.audio.pause();
  const own = (playing = { audio, end });
  // Firefox may start at 0 unless it has loaded, and has finished seeking.
  if (!audio.readyState) {
    audio.preload = "auto";
    audio.load();
    await new Promise((loaded) => audio.addEventListener("loadedmetadata", loaded, { once: true }));
    if (playing !== own) return;
  }
  audio.currentTime = start;
  if (audio.seeking) {
    await new Promise((there) => audio.addEventListener("seeked", there, { once: true }));
    if (playing !== own) return;
  }
  // It is refused only if something else has been pressed meanwhile.
  audio.play().then(() => follow(own), () => {});
}

// `timeupdate` comes four times a second, which is a whole word too late.
function follow(own) {
  if (playing !== own) return;
  const { audio, end } = own;
  if (audio.currentTime >= end) audio.pause();
  show(audio);
  if (!audio.paused) setTimeout(follow, 10, own);
}

function show(audio) {
  const card = audio.closest(".result");
  const slider = card.querySelector(".timeline input");
  const now = audio.currentTime;
  slider.value = now;
  card.style.setProperty("--played", `${(100 * now) / slider.max}%`);
  card.classList.toggle("playing", !audio.paused);
  for (const word of card.querySelectorAll(".prompt [data-start]")) {
    const { start, end } = word.dataset;
    word.classList.toggle("sounding", !audio.paused && start <= now && now < end);
  }
}

function audioOf(element) {
  const card = document.getElementById(element.dataset.card) ?? element.closest(".result");
  return card?.querySelector("audio");
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-start], .play");
  const audio = button && audioOf(button);
  if (!audio) return;
  const { start, end } = button.dataset;
  if (start) return play(audio, Math.max(start - MARGIN, 0), Number(end) + MARGIN);
  if (!audio.paused) return audio.pause();
  const wasOneWord = playing?.audio === audio && playing.end < Infinity;
  play(audio, audio.ended || wasOneWord ? 0 : audio.currentTime);
});

document.addEventListener("input", ({ target }) => {
  if (target.matches(".timeline input")) play(audioOf(target), Number(target.value));
});

document.addEventListener("pause", ({ target }) => show(target), true);

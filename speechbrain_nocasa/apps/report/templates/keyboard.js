// Makes a text one stop for the Tab key, with the arrow keys between its words.

const wordsBeside = (word) => [...word.closest(".prompt").querySelectorAll("button")];

document.addEventListener("focusin", ({ target }) => {
  if (!target.matches?.(".prompt button")) return;
  for (const word of wordsBeside(target)) word.tabIndex = word === target ? 0 : -1;
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches?.(".prompt button") || event.altKey || event.metaKey) return;
  const words = wordsBeside(event.target);
  const here = words.indexOf(event.target);
  const places = { ArrowLeft: here - 1, ArrowRight: here + 1, Home: 0, End: words.length - 1 };
  if (!(event.key in places)) return;
  event.preventDefault();
  words[places[event.key]]?.focus();
});

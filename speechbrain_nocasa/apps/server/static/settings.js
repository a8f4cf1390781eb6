// The learner's choice of activity, language and feedback, out of what is served.

const form = document.querySelector("#settings");
const { language, route, madeUp } = form.elements;
const offers = JSON.parse(document.body.dataset.offers);
const codes = JSON.parse(document.body.dataset.codes);

// A model that states no language takes whichever is chosen.
const routesFor = (name, spoken) =>
  Object.entries(offers[name] ?? {})
    .filter(([, languages]) => languages.includes(spoken) || languages.includes(""))
    .map(([own]) => own);

const chosenActivity = () => form.querySelector("[name=activity]:checked").value;

export const languageCode = () => codes[language.value];
export const isOffered = (name, own) => routesFor(name, language.value).includes(own);

// Gives the activity's name, and the `route` and `language` to send.
export function chosen(name = chosenActivity(), wanted = route.value) {
  const routes = routesFor(name, language.value);
  const own = routes.includes(wanted) ? wanted : routes[0];
  // English that is named takes made-up words. Unnamed, another language is noticed.
  const isDefault = offers.read[own === "choose" ? "score" : own][0] === language.value;
  return { name, route: own, language: isDefault && !madeUp?.checked ? "" : language.value };
}

export function onSettings(listener) {
  form.onchange = () => {
    const name = chosenActivity();
    for (const option of language.options) option.disabled = !routesFor(name, option.value).length;
    if (language.selectedOptions[0]?.disabled) language.querySelector(":enabled").selected = true;
    route.parentElement.hidden = routesFor(name, language.value).length < 2;
    if (madeUp) madeUp.parentElement.hidden = name === "speak" || language.value !== "English";
    listener(name);
  };
  form.onchange();
}

export function lockSettings(isLocked) {
  form.inert = isLocked;
}

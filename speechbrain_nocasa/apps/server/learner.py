"""The learner's page, which offers only what the server's models can do."""

from fastapi.responses import HTMLResponse

from ...inference.fluency import FluencyScorer
from ...inference.pronunciation import PronunciationScorer
from ...inference.scorer_set import ScorerSet
from ...limits import CLIP_SECONDS, RECORDING_SECONDS
from ...text.languages import language_key
from ..report.messages import plain_message
from ..report.rendering import inline_script, templates

_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; media-src data:; "
    "img-src data:; script-src 'self' {}"
)


class LearnerPage:
    """The page for a server's scorers, and its wording of their refusals."""

    def __init__(
        self,
        pronunciation: ScorerSet[PronunciationScorer] | None,
        fluency: ScorerSet[FluencyScorer] | None,
    ) -> None:
        # For each activity, its routes and their languages. "" stands for that
        # of a model which states none.
        offers: dict[str, dict[str, list[str]]] = {}
        self._has_made_up_words = False
        for route, scorers in ("score", pronunciation), ("fluency", fluency):
            if scorers is None:
                continue
            languages = scorers.languages or [""]
            offers.setdefault("read", {})[route] = languages
            if free := _free_answer_languages(scorers):
                offers.setdefault("speak", {})[route] = free
            # Only English that is assumed, among others, refuses them.
            if languages[0] == "English" and languages[1:]:
                self._has_made_up_words = True
        if pronunciation and pronunciation.default.gives_feedback:
            offers["drill"] = {"choose": offers["read"]["score"]}
        self._offers = offers
        names = (n for own in offers.get("read", {}).values() for n in own)
        self._languages = {name: language_key(name) for name in names if name}

    def response(self) -> HTMLResponse:
        """Return the page, which may load nothing from another host."""
        script = inline_script("player.js", "keyboard.js")
        html = (
            templates()
            .get_template("learner.html")
            .render(
                offers=self._offers,
                languages=self._languages,
                has_made_up_words=self._has_made_up_words,
                longest=RECORDING_SECONDS,
                longest_clip=CLIP_SECONDS,
                script=script,
            )
        )
        policy = _POLICY.format(script.source)
        return HTMLResponse(html, headers={"Content-Security-Policy": policy})

    def reword(self, message: str) -> str:
        """Return a refusal with the page's own options, in place of flags."""
        advice = "Choose its language" if len(self._languages) > 1 else ""
        if self._has_made_up_words and "made-up" in message:
            advice += ', or tick "Made-up words"'
        return plain_message(message, advice)


def _free_answer_languages(scorers: ScorerSet) -> list[str]:
    if scorers.default.rates_free_answers:
        return [scorers.language]
    # The shipped English model rates them, and may not be loaded yet.
    is_pronunciation = isinstance(scorers.default, PronunciationScorer)
    has_english = is_pronunciation and "English" in scorers.languages[1:]
    return ["English"] if has_english else []

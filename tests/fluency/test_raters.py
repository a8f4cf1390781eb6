import base64
import json
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from mock_llm import KEY, completion
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score, f1_score
from tiny import speech

from speechbrain_nocasa import InputError
from speechbrain_nocasa.audio import load_audio
from speechbrain_nocasa.fluency import raters
from speechbrain_nocasa.fluency.measures import PAPER_MEASURES, measure
from speechbrain_nocasa.fluency.raters import RaterSet, Sample
from speechbrain_nocasa.fluency.raters.chat import Chat, Reply
from speechbrain_nocasa.fluency.raters.llm import read_rating
from speechbrain_nocasa.fluency.raters.ordinal import _fit_cumulative_logit
from speechbrain_nocasa.fluency.timing import Timing
from speechbrain_nocasa.metrics import confusion_matrices, level_metrics
from speechbrain_nocasa.results import Pause

TEXT = "the cat sat on a mat"


def sample(heard, speaking, pauses=(), reference=TEXT):
    timing = Timing(speaking + sum(pauses), tuple(Pause(0, p) for p in pauses))
    measures = measure(timing, heard, reference, "cmudict")
    return Sample("reading", measures, (speech_clip, 16000), reference)


def made_up_class(count, seed, reference=TEXT):
    """Weaker readers are slower, pause more and drop more words."""
    generator = np.random.default_rng(seed)
    levels = generator.choice(3, count, p=[0.15, 0.25, 0.6]).tolist()
    samples = []
    for level in levels:
        kept = [
            w for w in TEXT.split() if generator.random() < 0.8 + level / 10
        ]
        pauses = generator.uniform(0.3, 1, generator.poisson(3 - 1.4 * level))
        speaking = generator.normal(4 - level, 0.3)
        samples.append(
            sample(" ".join(kept) or "a", speaking, pauses, reference)
        )
    return samples, levels


speech_clip = speech()
TRAIN, TEST = made_up_class(200, 0), made_up_class(60, 1)


def reloaded(new_rater, samples, levels, **options):
    states = RaterSet.trained(new_rater, samples, levels, **options).states
    return RaterSet.restored(new_rater, json.loads(json.dumps(states)))


def table(samples):
    return [
        [0, *(getattr(s.measures, n) for n in PAPER_MEASURES)] for s in samples
    ]


@pytest.mark.parametrize(
    "rater, library",
    [
        (raters.ForestRater, RandomForestClassifier),
        (raters.XGBoostRater, xgboost.XGBClassifier),
    ],
)
def test_trees_from_json_are_their_librarys_defaults(rater, library):
    rater_set = reloaded(partial(rater, balanced=False, seed=3), *TRAIN)
    reference = library(random_state=3, n_jobs=1)
    reference.fit(table(TRAIN[0]), TRAIN[1], sample_weight=np.ones(200))
    ours = np.array(
        [rating.probabilities for rating in rater_set.rate(TEST[0])]
    )
    assert ours == pytest.approx(
        reference.predict_proba(table(TEST[0])), abs=1e-6
    )


@pytest.mark.parametrize(
    "rater", [raters.OrdinalRater, raters.ForestRater, raters.XGBoostRater]
)
def test_each_learns_even_if_a_level_is_missing(rater):
    rated = [rating.level for rating in reloaded(rater, *TRAIN).rate(TEST[0])]
    assert balanced_accuracy_score(TEST[1], rated) > 0.8
    ratings = reloaded(rater, TRAIN[0], np.maximum(TRAIN[1], 1)).rate(TEST[0])
    assert {rating.level for rating in ratings} == {1, 2}
    assert all(rating.probabilities[0] == 0 for rating in ratings)


@pytest.mark.parametrize("signal", [0, 3])
def test_the_voice_counts_only_if_it_tells_of_new_speakers(signal):
    def voices(seed):
        """Each of 30 speakers has one level, and the measures say nothing."""
        generator = np.random.default_rng(seed)
        levels = np.arange(300) // 10 % 3
        own = generator.normal(size=(30, 40)).repeat(10, 0)
        own[:, :20] += signal * levels[:, None]
        own += generator.normal(0, 0.1, own.shape)
        return [
            replace(TRAIN[0][0], voice=voice, speaker=str(index // 10))
            for index, voice in enumerate(own)
        ], levels.tolist()

    samples, levels = voices(1)
    ratings = reloaded(raters.VoiceRater, *voices(0)).rate(samples)
    if signal:
        assert np.mean(np.equal([r.level for r in ratings], levels)) > 0.9
    else:
        assert np.mean([r.probabilities.max() for r in ratings]) < 0.55


def test_the_ordinal_fit_recovers_a_known_model():
    generator = np.random.default_rng(0)
    design = generator.random((20000, 3))
    at_most = expit((design @ [3, 1, -2])[:, None] + [-2, 0])
    classes = (generator.random((20000, 1)) > at_most).sum(1)
    design[:, 2] = 1 - design[:, 2]
    design = np.c_[design, -design[:, 0]]  # It would need a cost below zero.
    costs, cuts = _fit_cumulative_logit(design, classes, np.ones(20000))
    assert costs == pytest.approx([3, 1, 2, 0], abs=0.15)
    assert cuts == pytest.approx([-4, -2], abs=0.15)


@pytest.fixture(scope="module", params=[TEXT, None])
def ordinal(request):
    # Labels that reward faults in part, as a noisy teacher might.
    samples, levels = made_up_class(200, 0, request.param)
    levels = [
        2 if s.measures.num_pauses == 2 else k
        for s, k in zip(samples, levels, strict=True)
    ]
    return reloaded(raters.OrdinalRater, samples, levels), request.param


@given(
    st.lists(st.integers(1, 3), min_size=6, max_size=6),
    st.floats(0.5, 6),
    st.floats(0, 3),
    st.lists(st.floats(0.25, 2), max_size=3),
    st.lists(st.floats(0.25, 2), max_size=2),
)
def test_repeating_words_never_raises_a_rating(
    ordinal, times, speaking, longer, pauses, more
):
    rater_set, reference = ordinal
    stammered = " ".join(np.repeat(TEXT.split(), times))
    clean, broken = rater_set.rate(
        [
            sample(TEXT, speaking, pauses, reference),
            sample(stammered, speaking + longer, pauses + more, reference),
        ]
    )
    assert broken.level <= clean.level
    at_most = broken.probabilities.cumsum() - clean.probabilities.cumsum()
    assert at_most.min() > -1e-9


def test_a_passage_is_not_marked_down_for_its_length():
    passage = " ".join([TEXT] * 40)
    rater_set = reloaded(raters.OrdinalRater, *TRAIN)
    fluent, halting = rater_set.rate(
        [
            sample(passage, 80, [0.4] * 10, passage),
            sample(passage, 160, [0.7] * 120, passage),
        ]
    )
    assert (fluent.level, halting.level) == (2, 0)


def test_a_rater_trained_with_a_reference_is_never_used_without():
    rater_set = reloaded(raters.ForestRater, *TRAIN)
    [rating] = rater_set.rate([sample(TEXT, 2, reference=None)])
    assert rating.level is None and "no reference" in rating.error


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=30))
def test_table_4s_metrics(pairs):
    true, predicted = np.array([(0, 0), (1, 2), (2, 1), *pairs]).T
    metrics = level_metrics(confusion_matrices(true, predicted, 3)[0])
    assert list(metrics.values()) == pytest.approx(
        [
            np.corrcoef(true, predicted)[0, 1],
            100 * balanced_accuracy_score(true, predicted),
            100 * f1_score(true, predicted, average="weighted"),
        ],
        abs=1e-9,
    )


def llm(tmp_path, kind=raters.MeasuresLLMRater, model=None, **options):
    new_rater = partial(kind, "Malay", Chat(4, tmp_path / "cache"), model)
    return reloaded(new_rater, *TRAIN, **options)


def test_the_llm_is_briefed_from_training_data_and_gets_only_numbers(
    endpoint, tmp_path
):
    rater_set, samples = llm(tmp_path, without="cer"), TEST[0][:1]
    [shown] = rater_set.dry_run(samples)
    assert not endpoint.requests
    assert rater_set.rate(samples) == [(1, None, None)]
    assert endpoint.requests == [shown] and endpoint.keys == {f"Bearer {KEY}"}

    system, user = (message["content"] for message in shown["messages"])
    assert set(json.loads(user)) == {"language", "task", *PAPER_MEASURES} - {
        "cer"
    }
    assert '"cer"' not in system and "cat" not in user
    guide = json.loads(system.splitlines()[-1])["reading"]
    low = [s.measures.speed for s, k in zip(*TRAIN, strict=True) if k == 0]
    speeds = [prototype["speed"] for prototype in guide["prototypes"].values()]
    assert speeds[0] == pytest.approx(np.median(low), abs=0.01)
    assert speeds[0] < guide["boundaries"]["low/medium"]["speed"] < speeds[1]
    assert "store" not in shown
    assert shown["response_format"]["json_schema"]["strict"] is True


def test_the_audio_llm_gets_the_recording(endpoint, tmp_path):
    endpoint.answer = lambda _: completion('```json\n{"level": "high"}\n```')
    assert llm(tmp_path, raters.AudioLLMRater).rate(TEST[0][:1])[0].level == 2
    [request] = endpoint.requests
    sound = request["messages"][1]["content"][1]["input_audio"]
    sent = load_audio(base64.b64decode(sound["data"]))
    assert sent == pytest.approx(speech_clip.clip(-1, 1), abs=1e-4)
    assert (request["modalities"], sound["format"]) == (["text"], "wav")
    [numbers] = llm(tmp_path).dry_run(TEST[0][:1])
    system, user = (message["content"] for message in numbers["messages"])
    assert request["messages"][0]["content"].startswith(system)
    facts = json.loads(request["messages"][1]["content"][0]["text"])
    assert json.loads(user).items() <= facts.items()


def test_an_audio_rater_of_the_first_release_sends_the_sound_alone(endpoint):
    rater = raters.AudioLLMRater("Malay", Chat())
    rater.state = {}
    assert rater.rate(TEST[0][:1])[0].level == 1
    assert "prototypes" not in endpoint.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize("address", ["", "https://eu.api.openai.com/v1"])
def test_openai_is_told_to_store_nothing(tmp_path, monkeypatch, address):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    [shown] = llm(tmp_path).dry_run(TEST[0][:1])
    assert shown["store"] is False


def test_an_endpoint_that_rejects_everything_is_quoted_and_left_alone(
    endpoint, tmp_path
):
    good, words = endpoint.answer, {"message": f"Unknown field, for {KEY}"}
    endpoint.answer = lambda _: (400, {"error": words})
    with pytest.raises(InputError, match="400: Unknown field, for <key>"):
        llm(tmp_path).rate(TEST[0][:40])
    assert len(endpoint.requests) < 20
    # Once it has taken a request, a rejection is that recording's own.
    bad, endpoint.answer = endpoint.answer, good
    llm(tmp_path).rate(TEST[0][:1])
    endpoint.answer = bad
    ratings = llm(tmp_path).rate(TEST[0][1:9])
    assert all("Unknown field" in rating.error for rating in ratings)


def test_requests_overlap_and_a_rerun_costs_nothing(endpoint, tmp_path):
    all_four = threading.Barrier(4, timeout=20)

    def answer(request):
        all_four.wait()
        speed = json.loads(request["messages"][1]["content"])["speed"]
        return completion(
            json.dumps({"level": "high" if speed > 100 else "low"})
        )

    endpoint.answer, samples = answer, TEST[0][:8]
    for _ in range(2):
        levels = [rating.level for rating in llm(tmp_path).rate(samples)]
        assert levels == [2 * (s.measures.speed > 100) for s in samples]
    assert len(endpoint.requests) == 8
    llm(tmp_path, model="another").rate(samples)
    assert len(endpoint.requests) == 16


@pytest.mark.parametrize(
    "bad, error, is_retried",
    [
        (completion(None, "I cannot"), "refused", False),
        (completion("high"), "schema", False),
        (completion('{"level": "great"}'), "schema", False),
        (completion(None), "schema", False),
        ((200, {"choices": []}), "chat completion", True),
        ((500, {"error": KEY}), "HTTP 500", True),
    ],
)
def test_a_bad_reply_is_that_rows_error(
    endpoint, tmp_path, bad, error, is_retried
):
    rater_set, samples = llm(tmp_path), TEST[0][:3]
    [second] = rater_set.dry_run(samples[1:2])
    good = endpoint.answer
    endpoint.answer = lambda request: (
        bad if request == second else good(request)
    )
    ratings = rater_set.rate(samples)
    assert [rating.level for rating in ratings] == [1, None, 1]
    assert error in ratings[1].error and KEY not in ratings[1].error
    endpoint.answer = good
    assert rater_set.rate(samples)[1].level == (1 if is_retried else None)


def test_a_bad_or_missing_key_stops_all_and_is_not_shown(
    endpoint, tmp_path, monkeypatch
):
    endpoint.answer = lambda _: (401, {"error": {"message": f"Bad key {KEY}"}})
    with pytest.raises(InputError, match="was not accepted") as caught:
        llm(tmp_path).rate(TEST[0])
    assert KEY not in str(caught.value)
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(InputError, match="needs a key"):
        llm(tmp_path).rate(TEST[0])


@given(
    st.text() | st.from_regex(r'\{"level": [\w"\[\]]{0,6}\}', fullmatch=True)
)
def test_no_reply_crashes_or_gets_a_default(text):
    rating = read_rating(Reply(text))
    assert rating.error or ["low", "medium", "high"][rating.level] in text

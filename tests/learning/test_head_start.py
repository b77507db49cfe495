import pytest

from annotator import demo
from annotator.errors import UserError
from annotator.learning import packaging, versions
from annotator.learning.worker import Worker
from annotator.project import Project
from annotator.text.values import Sentence
from annotator.work import encoders, retrains, starters, terms
from db import training
from tests.conftest import add, answer
from tests.learning.conftest import read, settle, take


def suggested(sentence):
    return [(sentence["text"][s["start"] : s["end"]], s["label"]) for s in sentence["spans"]]


def pool(project, *texts):
    """Sentence ids by text, all held by one client."""
    add(project, [Sentence(text) for text in texts], "text")
    return {s["text"]: s["id"] for s in take(project, 99, client="tab")["sentences"]}


def view(project, id):
    return take(project, 0, client="tab", holding=[id])["held"][0]


def reply(project, sentence, spans):
    shown = [{key: s[key] for key in ("start", "end", "label")} for s in sentence["spans"]]
    answer(project, sentence["id"], spans, shown=shown)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            "The New York Times left New\xa0York.",
            [("New York Times", "ORG"), ("New\xa0York", "LOC")],
        ),
        ("ACME and Acme, but not Acmes.", [("ACME", "ORG"), ("Acme", "ORG")]),
        ("Tell us about the US, or NEW YORK.", [("US", "LOC"), ("NEW YORK", "LOC")]),
        ("他从北京去了北京大学。", [("北京", "LOC"), ("北京大学", "ORG")]),
    ],
)
def test_terms_are_suggested_with_no_model(project, text, found):
    terms.set_terms(project, "LOC", ["New  York", "US", "", "北京"])
    terms.set_terms(project, "ORG", ["New York Times", "acme", "北京大学"])
    add(project, [Sentence(text)], "text")
    sentence = take(project, 1)["sentences"][0]
    assert suggested(sentence) == ([] if sentence["control"] else found)
    assert not sentence["control"] and sentence["source"] == "terms"


def test_a_term_yields_to_corrections(project):
    terms.set_terms(project, "LOC", ["Jordan", "Reading"])
    ids = list(pool(project, "Jordan met Reading.", "Reading saw Jordan in town.").values())
    first = view(project, ids[0])
    start = first["text"].index("Jordan")
    reply(project, first, [(start, start + 6, "PER")])
    assert suggested(view(project, ids[1])) == [("Jordan", "PER")]


def test_a_bad_term_list_changes_nothing(project):
    terms.set_terms(project, "LOC", ["Oslo"])
    with pytest.raises(UserError, match="Line 2"):
        terms.set_terms(project, "LOC", ["Lima", "x" * 300])
    with pytest.raises(UserError, match="no label"):
        terms.set_terms(project, "CITY", ["Lima"])
    assert terms.terms_of(project, "LOC", 9) == ["Oslo"]


@pytest.mark.parametrize(("right", "source"), [(True, "imported"), (False, "model")])
def test_imported_predictions_are_shown_until_the_model_does_better(
    project, gold, small_encoder, right, source
):
    truth = {sentence.text: sentence.spans for sentence in gold}
    retyped = [
        Sentence(s.text, spans=tuple(x._replace(label="DATE") for x in s.spans)) for s in gold
    ]
    add(project, gold[:30])
    add(project, (gold if right else retyped)[30:70], "suggestions")
    encoders.choose_encoder(project, small_encoder)
    retrains.set_automatic(project, False)
    worker = settle(Worker(project))
    served = [s for s in take(project, 9)["sentences"] if not s["control"]]
    assert {sentence["source"] for sentence in served} == {"imported"}
    for sentence in served:
        reply(project, sentence, truth[sentence["text"]])
    settle(worker)
    assert {s["source"] for s in take(project, 3)["sentences"] if not s["control"]} == {source}


def test_another_projects_model_suggests_under_our_labels_and_yields(
    project, gold, small_encoder, tmp_path
):
    encoders.choose_encoder(project, small_encoder)
    retrains.set_automatic(project, False)
    add(project, gold[:100])
    settle(Worker(project))
    packaging.export_model(project, tmp_path / "model")

    with Project.create(tmp_path / "new", labels=["Place", "Person", "Thing"]) as new:
        retrains.set_automatic(new, False)
        add(new, gold[100:160], "text")
        matches = starters.start_from(new, str(tmp_path / "model"), {})
        assert matches == {"PER": "Person", "LOC": "Place"}
        worker = settle(Worker(new))
        served = [s for s in take(new, 60, client="tab")["sentences"] if not s["control"]]
        found = {pair for sentence in served for pair in suggested(sentence)}
        right = {
            (s.text[span.start : span.end], matches.get(span.label))
            for s in gold[100:160]
            for span in s.spans
        }
        assert served[0]["source"] == "starter" and len(found & right) > 0.6 * len(found) > 15

        settle(worker)  # now that all are leased, all get suggestions
        held = take(new, 0, client="tab", holding=[s["id"] for s in served])["held"]
        people = [s for s in held if any(span["label"] == "Person" for span in s["spans"])]
        for sentence in people[:14]:
            spans = [
                (s["start"], s["end"], s["label"].replace("Person", "Thing"))
                for s in sentence["spans"]
            ]
            reply(new, sentence, spans)
        settle(worker)
        later = take(new, 0, client="tab", holding=[s["id"] for s in people[14:]])["held"]
        labels = [span["label"] for sentence in later for span in sentence["spans"]]
        assert labels.count("Thing") > labels.count("Person")


def test_a_token_classifier_can_be_started_from_and_retrained(project, gold, classifier):
    add(project, gold[:20], "text")
    starters.start_from(project, classifier, starters.parse_matches("LOC=ORG"))
    worker = settle(Worker(project))
    sentence = take(project, 1)["sentences"][0]
    assert suggested(sentence) == [(token["text"], "ORG") for token in sentence["tokens"]]
    answer(project, sentence["id"])
    retrains.request(project, "button")
    settle(worker)
    assert read(project, training.current_version).retrained
    assert versions.load_current(project).tagger.labels == list(demo.LABELS)


def test_a_starter_that_does_not_fit_is_refused(project, classifier, tiny_bert):
    with pytest.raises(UserError, match="does not tag entities"):
        starters.start_from(project, str(tiny_bert), {})
    with pytest.raises(UserError, match="The model has MISC, LOC; the project has PER"):
        starters.start_from(project, classifier, {"PER": "PER"})
    with pytest.raises(UserError, match="THEIRS=OURS"):
        starters.parse_matches("LOC")
    assert read(project, encoders.chosen_origin) is None

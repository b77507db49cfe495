"""What the browser tests share."""

from playwright.sync_api import expect
from sqlalchemy import select, update

from annotator.text.values import Sentence
from annotator.work.importing import import_sources
from annotator.work.sources import text_source
from benchmarks.driving import SENTENCE, Editor
from db import corpus, schema
from tests.conftest import add

TEXT = "Ana Berg left New York again"
PER, ORG, LOC, DATE = 1, 2, 3, 4
BURST = """keys => keys.forEach(key => {
    document.body.dispatchEvent(new KeyboardEvent("keydown", { bubbles: true, ...key }));
})"""
REMOUNT = """async () => {
    const { components } = gradio_config;
    const { props } = components.find((c) => c.props.html_template?.includes('data-do="save"'));
    const element = document.querySelector(".sl-main").closest(".sl-editor").parentElement;
    element.innerHTML = props.html_template;
    await (await import("/spanloop/editor.js")).mount(element);
}"""


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel").filter(visible=True)


class Bench(Editor):
    def __init__(self, page, desk, project):
        super().__init__(page)
        self.desk, self.project = desk, project

    def load(self, *texts, document=None):
        """Sentences that are served in this order, and none as a control one."""
        if document:
            import_sources(self.project, [text_source("in.txt", document)])
        if texts:
            add(self.project, [Sentence(text) for text in texts], "text")
        with self.project.db.write() as session:
            in_order = {"control": False, "digest": schema.Sentence.id}
            session.execute(update(schema.Sentence).values(**in_order))
        return self

    def start(self, *texts, document=None, waiting=SENTENCE):
        if texts or document:
            self.load(*texts, document=document)
        self.desk.project = self.project
        if self.page.url == "about:blank":
            self.page.goto(self.desk.url)
        else:
            self.page.mouse.move(0, 0)
            self.page.evaluate(REMOUNT)
        self.page.wait_for_selector(waiting)
        return self

    def stop(self):
        self.page.evaluate("""() => {
            document.querySelector("dialog[open]")?.close();
            document.dispatchEvent(new CustomEvent("spanloop:quit", { detail: [] }));
            localStorage.clear();
        }""")
        self.page.unroute_all(behavior="ignoreErrors")

    def keys(self, *names):
        for name in names:
            self.page.keyboard.press(name)
        return self.spans()

    def burst(self, *keys):
        """Key presses, by name or as events, with no time between them."""
        self.page.evaluate(BURST, [{"key": key} if isinstance(key, str) else key for key in keys])

    def press(self, name):
        self.page.get_by_role("button", name=name).filter(visible=True).first.click()
        return self.spans()

    def shows(self, text):
        expect(self.page.locator(SENTENCE)).to_have_text(text)

    def says(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    @property
    def dialog(self):
        return self.page.locator("dialog[open]")

    def stored(self):
        self.wait_until_saved()
        with self.project.db.read() as session:
            return session.scalars(select(schema.Answer).order_by(schema.Answer.id)).all()

    def in_force(self):
        self.wait_until_saved()
        with self.project.db.read() as session:
            return [(row.status, row.spans) for row in corpus.occurrences(session)]

    def holders(self):
        with self.project.db.read() as session:
            return set(session.scalars(select(schema.Lease.client)))

    def suggest(self, sentence_id, marginals, spans, near_misses=(), alternatives=()):
        """A stored reading. A token's marginals are its tags, or None if it is surely outside."""
        outside = [["O", None, 0.98], ["S", DATE, 0.02]]
        with self.project.db.write() as session:
            files = {"kind": "quick", "encoder": "bilstm", "folder": "none"}
            learnt = {"sentences": 1, "last_answer_id": 0, "label_ids": [PER, ORG, LOC, DATE]}
            session.add(version := schema.ModelVersion(**files, **learnt))
            session.flush()
            reading = schema.Suggestion(
                sentence_id=sentence_id,
                model_version=version.id,
                rank=sentence_id,
                probability=0.5,
                spans=spans,
                near_misses=list(near_misses),
                alternatives=list(alternatives),
                marginals=[tags or outside for tags in marginals],
            )
            session.add(reading)
        return self

    def start_doubtful(self):
        """TEXT, where "Ana" is taken for a place, and "New York" is only nearly one."""
        marginals = [
            [["S", LOC, 0.6], ["B", PER, 0.3], ["O", None, 0.1]],
            [["O", None, 0.7], ["E", PER, 0.3]],
            None,
            [["O", None, 0.6], ["B", LOC, 0.4]],
            [["O", None, 0.6], ["E", LOC, 0.4]],
            None,
        ]
        person, place = [0, 8, PER, 0.3], [14, 22, LOC, 0.4]
        spans = [[0, 3, LOC, 0.6]]
        others = [[0.2, [*spans, place]], [0.1, [person]]]
        return self.load(TEXT).suggest(1, marginals, spans, [place, person], others).start()

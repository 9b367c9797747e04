from heeflow.vision.reading import picture_key
from tests.report import browsing
from tests.report.browsing import expect, overflows
from tests.serve.serving import QUESTION, HeldVlm, WatchedEngine, eventually, serving, square_file

browser, page = browsing.browser, browsing.page

DROP = """bytes => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "square.png"));
    document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


def choose(page, file):
    page.locator("#file").set_input_files({"name": "square.png", "mimeType": "image/png", "buffer": file})


def ask(page, question=QUESTION):
    expect(page.locator("#ask")).to_be_enabled()
    page.get_by_label("Question", exact=True).fill(question)
    page.get_by_label("Question", exact=True).press("Enter")


def test_drop_watch_and_ask_again_without_reworking_the_image(page):
    vlm, uploads = HeldVlm(), []
    engine = WatchedEngine(vlm)
    page.on("request", lambda request: request.url.endswith("/api/images") and uploads.append(request))
    with serving(engine) as url:
        page.goto(url)
        page.evaluate(DROP, list(square_file()))
        vlm.let_go.set()
        ask(page)
        expect(page.locator(".answer")).to_have_text("red")
        vlm.write = lambda prompts: vlm.let_go.wait(120) and ["still red"]
        vlm.let_go.clear()
        vlm.weigh = super(HeldVlm, vlm).weigh
        ask(page, "Where is the red square?")
        # The last node is held, so these steps arrived before the answer.
        expect(page.locator(".caption b")).to_have_text("gate → answer")
        expect(page.locator(".answer")).to_have_text("Searching…")
        vlm.let_go.set()
        expect(page.locator(".answer")).to_have_text("still red")
        page.get_by_role("button", name=QUESTION, exact=True).click()
        expect(page.locator(".answer")).to_have_text("red")
        page.set_viewport_size({"width": 360, "height": 740})
        assert not overflows(page)
        first, second = (search.result() for search in engine.searches)
    assert len(uploads) == 1
    assert second.calls["detector"] == 0 < first.calls["detector"]


def test_the_built_in_example_is_searched_at_one_click(page):
    with serving() as url:
        page.goto(url)
        page.get_by_text("Try the built-in example").click()
        expect(page.locator(".options .chosen")).to_have_count(1)
        expect(page.locator("#about")).to_contain_text("built-in example")


def test_the_page_asks_for_the_key_explains_a_bad_file_and_stops_a_search(page):
    vlm = HeldVlm()
    engine = WatchedEngine(vlm)
    with serving(engine, key="sesame") as url:
        page.goto(url)
        for key, problem in (("wrong", "That is not the server's key."), ("sesame", "")):
            page.get_by_label("Key").fill(key)
            page.get_by_text("Unlock").click()
            expect(page.locator("#problem")).to_have_text(problem)
        expect(page.locator("#composer")).to_be_visible()
        choose(page, b"plain words")
        expect(page.locator("#problem")).to_contain_text("image")
        choose(page, square_file())
        ask(page)
        expect(page.locator(".answer")).to_have_text("Searching…")
        page.get_by_role("button", name="Stop").click()
        expect(page.locator(".answer")).to_have_text("Stopped")
        eventually(engine.searches[0].cancelled)
        vlm.let_go.set()


def test_an_image_that_the_server_dropped_is_sent_again(page):
    with serving(max_body_mb=1) as url:
        page.goto(url)
        choose(page, square_file())
        expect(page.locator("#ask")).to_be_enabled()
        for colour in ("green", "blue"):
            assert page.request.post(f"{url}/api/images", data=square_file(colour).ljust(1024**2, b"\0")).ok
        asked = {"image": picture_key(square_file()), "question": QUESTION}
        assert page.request.post(f"{url}/api/ask", data=asked).status == 404
        ask(page)
        expect(page.locator(".answer")).to_have_text("red")

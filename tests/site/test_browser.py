"""The site in Chromium. `open_page` fails any test with a console error or a request to another place."""

import gzip
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from urllib.request import url2pathname

import pytest

import whichtorch
from tests.site import agreement
from tests.site.sites import ID, SCRIPT

KINDS = ["matrix.html", "gpus.html", "gpu-pascal.html", f"{ID}/index.html", "changes.html", "data.html"]


def parameters(page):
    return {name: value for name, [value] in parse_qs(urlsplit(page.evaluate("location.href")).query).items()}


def assert_agreement(page, dataset, count):
    questions = agreement.sample(page, dataset, count, seed=1)
    answers = agreement.shown(page, questions)
    for question, answer in zip(questions, answers, strict=True):
        assert answer == agreement.expected(question, dataset), question
    return answers


def test_the_picker_agrees_with_check_and_recommend(open_page, site, dataset):
    answers = assert_agreement(open_page(site), dataset, 400)
    assert {answer["check"][1] for answer in answers} >= {"runs", "runs-with-limits", "fails"}
    assert len({cause for answer in answers for cause in answer["check"][2]}) >= 7


def test_it_agrees_on_the_reference_too(open_page, reference_site, shared):
    assert_agreement(open_page(reference_site), whichtorch.load(shared / "reference" / "pairings.json"), 100)


def test_the_keyboard_alone_gets_a_command_and_a_link_to_it(open_page, site, dataset):
    page = open_page(site, permissions=["clipboard-read", "clipboard-write"])

    def tab_to(selector):
        for _ in range(20):
            page.keyboard.press("Tab")
            assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#gpu")
    page.keyboard.type("1080")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert page.is_hidden("#suggestions")
    tab_to("#driver")
    page.keyboard.type("580")
    tab_to("#installer")
    page.keyboard.type("u")
    tab_to("#best button")
    page.keyboard.press("Enter")
    page.wait_for_selector("text=Copied")

    asked = {"gpu": "NVIDIA GeForce GTX 1080", "driver": "580", "platform": "linux-x86_64", "installer": "uv"}
    command = whichtorch.recommend(**asked, dataset=dataset).best.command
    assert page.evaluate("navigator.clipboard.readText()") == command
    assert parameters(page) == asked
    page.reload()
    assert page.text_content("#best code") == command


def test_names_are_read_as_people_type_them_and_never_guessed(open_page, site):
    page = open_page(site)
    known = {"rtx5090": "12.0", "4070 Ti": "8.9", "RTX 3060 12GB": "8.6", "v100": "7.0", "SM_120": "12.0"}
    for typed, capability in known.items():
        page.fill("#gpu", typed)
        assert f"compute capability {capability}." in page.text_content("#understood"), typed
    for typed in ("RTX 5099", "Radeon RX 7900", "constructor", "Titan"):
        page.fill("#gpu", typed)
        assert page.locator("#best, #nothing").count() == 0, typed

    page.keyboard.press("Escape")
    assert page.locator(".candidates button").count() > 2
    page.click(".candidates button:has-text('Volta')")
    assert "compute capability 7.0." in page.text_content("#understood")
    page.fill("#gpu", "geforce rtx 409")
    page.click("#suggestions li")
    assert parameters(page)["gpu"] == "NVIDIA GeForce RTX 4090"


def test_each_suggestion_leads_to_its_own_chip(open_page, site):
    astray = """() => TABLES.suggested.map(gpuAt).filter(gpu => {
        const named = gpusNamed(spellingOf(gpu));
        return named.length !== 1 || named[0].capability !== gpu.capability;
    })"""
    assert open_page(site).evaluate(astray) == []


def test_the_platform_follows_the_gpu_until_it_is_chosen(open_page, site):
    page = open_page(site, user_agent="Mozilla/5.0 (Windows NT 10.0; Win64; x64)")
    assert page.input_value("#platform") == "windows-x86_64"
    page.fill("#gpu", "GH200")
    assert page.input_value("#platform") == "linux-aarch64"
    page.select_option("#platform", "wsl")
    assert "choose Linux aarch64" in page.text_content("#understood")


def test_a_link_may_hold_what_nvidia_smi_and_torch_print(open_page, site):
    page = open_page(
        site, "index.html?gpu=RTX+3090&driver=12.4&python=3.12.3&torch=2.7.1+cu128&platform=Linux"
    )
    assert page.text_content("#verdict h2") == "torch 2.7.1 with CUDA 12.8"
    assert "so 550 will do. No upgrade is needed" in page.text_content("#verdict")


def test_a_link_with_an_unknown_value_gets_no_answer(open_page, site):
    page = open_page(site)
    for query in ("driver=55", "platform=macos", "python=2.7", "torch=__proto__", "cuda=<img src=x>"):
        page.goto(f"{site.as_uri()}/index.html?gpu=T4&{query}")
        assert f"“{query.partition('=')[2]}”" in page.text_content("#bad-link")
        assert page.locator("#best").count() == 0
    page.select_option("#cuda", "")
    assert page.is_visible("#best")


def test_where_nothing_fits_it_names_the_drivers_that_would(open_page, site):
    page = open_page(site, "index.html?gpu=K80&driver=550&python=3.11")
    assert "up to branch 470" in page.text_content("#nothing")


def test_the_picker_and_all_that_it_loads_is_under_150_kb_gzipped(open_page, site):
    page = open_page(site, "data.html")
    loaded = set()
    page.on("request", lambda request: loaded.add(Path(url2pathname(urlsplit(request.url).path))))
    page.goto(f"{site.as_uri()}/index.html?gpu=T4")
    assert {site / "index.html", site / "tables.js"} <= loaded
    assert sum(len(gzip.compress(path.read_bytes())) for path in loaded) < 150_000


def test_it_works_under_a_sub_path_of_a_server(open_page, site):
    handler = partial(SimpleHTTPRequestHandler, directory=site.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            page = open_page(f"http://127.0.0.1:{server.server_port}/sub/path", "?gpu=T4&torch=2.7&cuda=12.8")
            page.click("#verdict a")
            page.click("text=Check it against your machine")
            page.wait_for_selector("#gpu")
            assert (page.input_value("#torch"), page.input_value("#cuda")) == ("2.7", "12.8")
        finally:
            server.shutdown()


def test_no_page_is_wider_than_a_phone(open_page, site):
    page = open_page(site, viewport={"width": 340, "height": 700}, color_scheme="dark")
    for path in ["index.html?gpu=GTX+1080&driver=580&torch=2.11&installer=poetry", *KINDS]:
        page.goto(f"{site.as_uri()}/{path}")
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 340, path


def test_without_javascript_the_picker_points_to_pages_that_need_none(open_page, site):
    page = open_page(site, java_script_enabled=False)
    assert page.is_hidden("#picker")
    page.click("noscript a")
    page.click("text=Pascal")
    assert "pip install" in page.inner_text(".command")


def test_pages_warn_once_the_readers_clock_passes_stale_after(open_page, hostile_site):
    page = open_page(hostile_site)
    for now, is_stale in (("2027-03-01T23:59:00Z", False), ("2027-03-02T00:01:00Z", True)):
        page.clock.set_fixed_time(now)
        for path in ("index.html", f"{ID}/index.html"):
            page.goto(f"{hostile_site.as_uri()}/{path}")
            assert page.is_visible("#stale") == is_stale


def test_a_datasets_markup_shows_as_text(open_page, hostile_site):
    page = open_page(hostile_site)
    for path in ("index.html?gpu=T4&torch=2.7&cuda=12.8&python=3.12", f"{ID}/index.html", "changes.html"):
        page.goto(f"{hostile_site.as_uri()}/{path}")
        assert SCRIPT in page.inner_text("#verdict" if "?" in path else "main pre.quote, .report pre")
        assert page.evaluate("window.injected") is None

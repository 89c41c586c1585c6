"""The dashboard in a browser."""

import base64
import random
import re
import shlex
from types import SimpleNamespace
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from selenium.webdriver import ActionChains, Keys
from support import free_port, wait_for
from support.daemon import TOKEN, Daemon, give_secrets
from support.documents import document, store
from support.project import Project
from support.services import Listener

# One worker takes them all, so that there is one browser and one history.
pytestmark = pytest.mark.xdist_group("dashboard")

PASS = "PassManager<Function>"
PIPELINE = "default<O2>"
SUBJECT = """<img src=x onerror="alert(1)"></script> Use 'map<T*>' &amp; {{root}} | **b** `c`"""
FUNCTION = """ns::Map<b, "i" &amp; '&'>::operator<"""
PAGES = ["", "findings", "findings/1", "commit", "compare", "history", "coverage", "search?text=a"]
PAGES += ["costs"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A daemon that has found and alerted a slowdown of PASS, past a commit that does not build."""
    project = Project(tmp_path_factory.mktemp("site"))
    project.environment |= {"TMPDIR": str(tmp_path_factory.mktemp("pw")), "no_proxy": "127.0.0.1"}
    (project.folder / "models/b.ir").write_text("3000\n")
    project.pipeline["name"] = PIPELINE
    rename = shlex.quote(f"burn_cse={FUNCTION}")
    project.config["build"]["command"] += f"; objcopy --redefine-sym {rename} lib/libpasses.so"
    with Listener() as listener:
        give_secrets(project)
        project.configure(
            listen=f"127.0.0.1:{free_port()}",
            alerts=[listener.target()],
            schedules=[{"name": "nightly", "cron": "0 2 29 2 *"}],
        )
        first = project.change("cse", label=PASS)
        project.call("baseline", "pin", "v1", first)
        covered = project.commit("Say nothing")
        broken = project.change("cse", code="no C")
        parent = project.change("cse", code="", description="mended")
        project.edit("dce", -100)
        culprit = project.change("cse", 500, SUBJECT)
        head = project.change("fold", description="last")
        with Daemon(project) as daemon:
            daemon.run(schedule="nightly")
            daemon.settle()
            yield SimpleNamespace(**locals())


def rows(browser, table):
    return [row.split() for row in browser.texts(f"{table} tbody tr")]


def query_of(browser):
    return {key: value for key, (value,) in parse_qs(urlsplit(browser.current_url).query).items()}


def test_an_alerts_link_leads_to_the_pass_and_the_finding_is_accepted(site, browser):
    (alert,) = site.listener.accepted
    browser.get(alert.json["link"])
    assert re.fullmatch(rf"{PASS} ▲\+49\.\d% instructions", browser.text("h1"))
    assert browser.text(".culprit .subject") == SUBJECT
    assert f"{site.culprit[:10]}\nToy" in browser.text(".culprit .facts")
    assert re.search(r"± 0\.\d\d% at 99% confidence", browser.text(".summary"))
    assert [row[0] for row in rows(browser, ".waterfall")][:2] == [PASS, "dce"]
    assert [row[1] for row in rows(browser, ".figures")[::3]] == ["models/b.ir", "models/a.ir"]
    assert browser.texts(".flag") == ["◆ v1", "▲ #1"]
    assert "passwatch repro 1" in browser.text("aside")

    browser.follow(PASS)
    assert browser.text("h1") == f"{PIPELINE} / models/b.ir / {PASS}"
    assert browser.texts(".key:not([hidden]) a")[-1] == PASS
    assert rows(browser, "#table")[0][0] == PASS
    browser.leave(browser.one(".flag.slower").click)

    browser.one("[name=reason]").send_keys("Worth <b>it</b>")
    browser.one("[name=token]").send_keys(TOKEN)
    browser.leave(browser.one("#triage button").click)
    assert browser.text("#triage blockquote") == "Worth <b>it</b>"
    assert site.daemon.get("findings/1")["state"] == "accepted"
    browser.leave(browser.one("#triage button").click)
    assert browser.text(".title .state") == site.daemon.get("findings/1")["state"] == "open"


@pytest.mark.parametrize("is_report", [False, True])
def test_the_flame_graph_is_clicked_through_and_its_names_stay_text(site, browser, is_report):
    report = site.project.folder / "flame.html"
    site.project.call("report", site.parent, site.culprit, "-o", report)
    browser.get(report.as_uri() if is_report else f"{site.daemon.url}/findings/1")

    def widths():
        script = """return [...document.querySelectorAll('.frame > a')]
            .map((each) => [each.title.split('\\n')[0], each.offsetWidth])"""
        return {name: width for name, width in reversed(browser.execute_script(script)) if width}

    assert browser.text(".functions .name") == FUNCTION
    assert browser.all("b, i:not(.key i), map") == []
    whole = widths()
    assert 0.97 < whole[FUNCTION] / whole[PASS] < 1
    assert whole["helper_cse"] < whole[PASS] / 50
    (hot,) = [each for each in browser.all(".heat4 > a") if each.text.startswith("Map<b, ")]
    assert hot.get_attribute("title") == f"{FUNCTION}\n3.00 M → 4.50 M instructions (+1.50 M)"
    assert browser.all(".frame.heat0 > a[title^=helper_cse]") != []

    hot.click()
    assert (widths()[FUNCTION], "helper_cse" in widths()) == (whole[PASS], False)
    browser.one(".flame a").click()
    assert widths() == whole
    browser.execute_script("document.querySelector('a[title^=helper_cse]').click()")
    browser.refresh()
    assert (widths()["toy_sweep"] > whole[PASS] * 0.9, FUNCTION in widths()) == (True, False)


def test_a_wrong_token_is_told_and_changes_nothing(site, browser):
    browser.get(f"{site.daemon.url}/findings/1")
    browser.one("[name=reason]").send_keys("Because")
    browser.one("[name=token]").clear()
    browser.one("[name=token]").send_keys("wrong", Keys.ENTER)
    assert "not the token" in wait_for(lambda: browser.text("[role=alert]"))
    assert site.daemon.get("findings/1")["state"] == "open"
    (complaint,) = browser.complaints()
    assert "401" in complaint


def test_the_bisections_steps_are_those_that_were_built(site, browser):
    browser.get(f"{site.daemon.url}/findings/1")
    outcomes = browser.texts("#bisection .state")
    steps = dict(zip(browser.texts("#bisection .hash"), outcomes, strict=True))
    expected = {site.broken: "skipped", site.parent: "free of it", site.culprit: "has it"}
    built = [each for each in dict.fromkeys(site.project.builds()) if each in expected]
    assert list(steps.items()) == [(each[:10], expected[each]) for each in built]
    assert rows(browser, "#bisection")[0][0] == "5"
    assert "skipped" in outcomes


def test_foreign_text_stays_text_on_every_page_and_nothing_overflows(site, browser):
    case = f"pipeline={quote(PIPELINE)}&model=models/a.ir"
    shows = {
        "": [SUBJECT, PASS, PIPELINE, "nightly"],
        "findings?state=all": [SUBJECT, PASS],
        "findings/1": [SUBJECT, PASS, PIPELINE],
        f"commit?rev={site.culprit}": [SUBJECT, PASS, PIPELINE],
        f"compare?base={site.first}&head={site.culprit}&by=pass": [SUBJECT, PASS],
        f"history?{case}": [PASS, PIPELINE],
        f"costs?pipeline={quote(PIPELINE)}": [PASS, PIPELINE],
        "coverage": [PIPELINE],
        f"search?text={quote(SUBJECT)}": [SUBJECT, site.culprit[:10]],
    }
    narrow = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", narrow)
    try:
        for page, texts in shows.items():
            browser.get(f"{site.daemon.url}/{page}")
            assert [text for text in texts if text not in browser.text()] == [], page
            assert browser.all("img, b, function, o2") == [], page
            assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
            loaded = browser.execute_script("return performance.getEntriesByType('resource')")
            assert {urlsplit(each["name"]).port for each in loaded} == {site.daemon.port}
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_the_policy_stops_a_script_that_got_into_a_page(site, browser):
    browser.get(site.daemon.url)
    browser.execute_script(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))"
    )
    assert browser.execute_script("return window.ran") is None
    (complaint,) = browser.complaints()
    assert "Content Security Policy" in complaint


def test_the_chosen_theme_lasts(site, browser):
    def background():
        return browser.one("body").value_of_css_property("background-color")

    browser.get(f"{site.daemon.url}/findings/1")
    light = background()
    browser.one("#theme").click()
    browser.follow("History")
    assert background() != light
    browser.one("#theme").click()
    assert background() == light


def test_a_chart_is_zoomed_and_followed_by_keyboard_and_mouse(site, browser):
    browser.get(f"{site.daemon.url}/history?model=models/a.ir")
    browser.one(".plot").send_keys(Keys.LEFT, "+")
    assert SUBJECT in browser.text(".readout")
    assert (query_of(browser)["from"], query_of(browser)["to"]) == (site.parent, site.head)
    browser.refresh()
    assert browser.texts(".flag") == ["▲ #1", "▲ #1"]
    browser.one(".plot").send_keys("0")
    assert "from" not in query_of(browser)
    assert "◆ v1" in browser.texts(".flag")
    browser.leave(lambda: browser.one(".plot").send_keys(Keys.LEFT, Keys.ENTER))
    assert browser.text("h1") == SUBJECT
    assert rows(browser, ".figures")[0][0] == PASS

    browser.back()
    plot = browser.one(".canvas")
    ActionChains(browser).move_to_element(plot).drag_and_drop_by_offset(plot, 500, 0).perform()
    assert query_of(browser)["to"] == site.head
    right_edge = ActionChains(browser).move_to_element_with_offset(plot, 560, 0).click()
    browser.leave(right_edge.perform)
    assert query_of(browser)["rev"] == site.head


def test_search_takes_a_hash_a_pass_a_model_a_range_and_a_number(site, browser):
    browser.get(site.daemon.url)
    for text, link, heading in [
        (f" {site.covered[:7].upper()} ", site.covered[:10], "Say nothing"),
        ("passmanager", PASS, f"{PIPELINE} / {PASS}"),
        ("B.ir", "models/b.ir", f"{PIPELINE} / models/b.ir"),
        ("HEAD~2..main", "Compare " + site.parent[:10], "Comparison"),
        ("#1", "#1", PASS),
    ]:
        browser.leave(ActionChains(browser).send_keys("/", text, Keys.ENTER).perform)
        browser.follow(link)
        assert browser.text("h1").startswith(heading)


def test_a_commit_says_what_is_known_of_it(site):
    def page(revision):
        status, text = site.daemon.request("GET", f"/commit?rev={revision}")
        assert status == 200
        return text

    assert "lies between two revisions" in page(site.covered)
    assert "unknown type name" in page(site.broken)
    assert "unknown type name" in site.daemon.request("GET", f"/log?rev={site.broken}")[1]
    assert f"{site.parent[:10]}</a>, 1 commit earlier" in page(site.culprit)
    for path in ("commit?rev=none", "findings/9", "log?rev=../../token", "assets/x", "no/such"):
        status, text = site.daemon.request("GET", f"/{path}")
        assert (status, "<h1>Not Found</h1>" in text) == (404, True)


def test_any_mix_of_arguments_gets_a_page(site):
    revisions = ["HEAD", "HEAD~3", "HEAD~5", "--all", "%20", "a" * 40]
    choices = {
        "page": ["-1", "2", "9" * 20],
        "sort": ["name", "share", "passes", "none"],
        "q": ["a", "%ff"],
        "metric": ["growth", "peak_memory", "%ff"],
        "pipeline": [quote(PIPELINE), "none"],
        "model": ["models/a.ir", "none"],
        "pass": ["dce", "none"],
        "text": ["..", "HEAD..", "%23", "%ff"],
        "state": ["all", "none"],
        **{name: ["pass", "changed"] for name in ("by", "show", "reverse", "all", "id", "%ff")},
        **dict.fromkeys(("base", "head", "rev"), revisions),
    }
    dice = random.Random(1)
    for page in [each.split("?")[0] for each in PAGES] * 30:
        names = dice.sample(sorted(choices), dice.randrange(9))
        path = f"/{page}?" + "&".join(f"{name}={dice.choice(choices[name])}" for name in names)
        status, text = site.daemon.request("GET", path)
        assert status in (200, 404), path
        assert text.endswith("</html>\n"), path


def test_a_comparison_tells_noise_from_change_and_sorts_and_filters(project, browser):
    def repeats(level):
        return [level + each for each in range(6)]

    check = {"checks": [{"name": "equality", "ok": False, "message": "<y> differs"}]}
    sides = {
        "slower": (repeats(1e6), repeats(1.33e6)),
        "faster": (repeats(1e6), repeats(0.4e6)),
        "once": ([1e6], [1.9e6]),
        "same": (repeats(1e6), repeats(1.003e6)),
    }
    store(project, "a/1", *(document("", pair[0], name) for name, pair in sides.items()))
    later = [document("", pair[1], name) for name, pair in sides.items()]
    store(project, "b; 2", *later, document("", [1e6], "new", **check))
    with Daemon(project) as daemon:
        browser.get(f"{daemon.url}/compare")

        def cases():
            return [(row[1], row[6]) for row in rows(browser, ".figures") if row[0] == "p"]

        assert cases() == [
            ("faster", "▼−20.0%"),
            ("slower", "▲+11.0%"),
            ("once", "?+30.0%"),
            ("same", "+0.10%"),
        ]
        assert rows(browser, ".waterfall") == [["cse", "+633", "k", "▲+5.27%"]]
        assert "equality\n\n<y> differs" in browser.text("#failures")
        assert "passwatch compare --no-merge 'a/1' 'b; 2'" in browser.text()
        assert browser.text("#uncompared").startswith("4 cases compared, 1 not\n\np new")
        assert (
            "4 cases compared, 1 not:\n\n- `p` on `new`"
            in project.call("report", "a/1..b; 2").stdout
        )
        browser.follow("Change")
        assert [name for name, _ in cases()] == ["once", "slower", "same", "faster"]
        browser.follow("Change")
        browser.follow("Only changes")
        assert [name for name, _ in cases()] == ["faster", "slower", "once"]
        browser.leave(lambda: browser.one("[name=q]").send_keys("ER", Keys.ENTER))
        browser.get(browser.current_url)
        assert [name for name, _ in cases()] == ["faster", "slower"]
        browser.follow("slower")
        assert [row[0] for row in rows(browser, ".figures")] == ["cse"]


def test_a_new_toolchain_is_a_break_in_the_history_and_no_step_of_the_trend(project, browser):
    for revision, cse in [("r1", 1e6), ("r2", 1.3e6), ("r2", 4.6e6), ("r3", 5.26e6)]:
        store(project, revision, document("", [cse]))
    project.sql("INSERT INTO toolchains (id, digest) VALUES (99, 'new')")
    project.sql("UPDATE results SET toolchain_id = 99 WHERE run_id > 2")
    (series,) = project.json("history")["series"]
    points = [(p["revision"], p["value"], "new_toolchain" in p) for p in series["points"]]
    assert points == [
        ("r1", 3e6, False),
        ("r2", 3.3e6, False),
        ("r2", 6.6e6, True),
        ("r3", 7.26e6, False),
    ]
    assert re.findall(r"\+\S+%|new toolchain", project.call("history").stdout) == [
        "+10.0%",
        "new toolchain",
        "+10.0%",
    ]
    assert project.json("report")["trends"]["pipelines"][0]["change"] == pytest.approx(0.21)
    with Daemon(project) as daemon:
        browser.get(f"{daemon.url}/history?model=m")
        assert "‖ new toolchain" in browser.texts(".flag")
        browser.one(".plot").send_keys(Keys.LEFT)
        assert [each.split("\n")[1] for each in browser.texts(".key li")[:2]] == ["3.3 M", "6.6 M"]


def test_nested_passes_are_a_tree_with_own_and_inclusive_cost(project, browser):
    store(project, "r1", document("", [5e5], parents={"cse": "dce"}))
    shown = project.call("show", "r1").stdout
    assert re.search(
        r"1.00 M +40.0% +1.50 M +60.0%  dce\n +500 k +20.0% +500 k +20.0%    cse", shown
    )
    with Daemon(project) as daemon:
        browser.get(f"{daemon.url}/commit")
        assert rows(browser, "#tree") == [
            ["dce", "1.00", "M", "1.50", "M"],
            ["cse", "500", "k", "500", "k"],
        ]
        outer, inner = (each.rect["x"] for each in browser.all("#tree a"))
        assert inner > outer


def test_coverage_and_growth(project):
    exponents = {"cse": {"growth": [1.9]}, "dce": {"growth": [1.02]}}
    store(project, "r1", document("", [1], pipeline="mine", passes=exponents))
    project.call("coverage")
    with Daemon(project) as daemon:
        page = daemon.request("GET", "/coverage")[1]
    assert "<li>cse</li><li>dce</li><li>fold</li>" in page
    assert re.findall(r"(▲</span>)?n\^([\d.]+)", page) == [("▲</span>", "1.90"), ("", "1.02")]


def test_an_empty_store_says_what_to_do_and_the_queue_is_live(project, browser):
    give_secrets(project)
    project.change("cse", code="sleep(600);")
    with Daemon(project) as daemon:
        for page in ("commit", "compare", "history", ""):
            browser.get(f"{daemon.url}/{page}")
            assert "passwatch run" in browser.text()
        job = daemon.post("jobs", {}, 202)["id"]
        wait_for(lambda: "case 1 of 1" in browser.text("#activity"))
        assert browser.one("progress").get_attribute("max") == "1"
        daemon.post(f"jobs/{job}/cancel")
        wait_for(browser.one("#news").is_displayed)
        browser.get("about:blank")


def test_pages_keep_the_apis_rules_of_access(site, browser):
    proxied = {"X-Forwarded-For": "192.0.2.1"}
    password = {"Authorization": "Basic " + base64.b64encode(f"x:{TOKEN}".encode()).decode()}
    for page in [*PAGES, "activity", f"log?rev={site.head}"]:
        status, text = site.daemon.request("GET", f"/{page}", headers=proxied)
        assert (status, "compiler" in text) == (401, False)
        assert site.daemon.request("GET", f"/{page}", headers=proxied | password)[0] == 200
        assert site.daemon.request("GET", f"/{page}", headers={"Host": "evil.example"})[0] == 403
        assert site.daemon.request("POST", f"/{page}")[0] == 405

    browser.execute_cdp_cmd("Network.enable", {})
    browser.execute_cdp_cmd("Network.setExtraHTTPHeaders", {"headers": proxied})
    try:
        browser.get(site.daemon.url.replace("//", f"//x:{TOKEN}@") + "/findings/1")
        browser.one(".plot").send_keys("+")
        browser.one("[name=reason]").send_keys("From afar")
        browser.one("[name=token]").clear()
        browser.one("[name=token]").send_keys(TOKEN)
        browser.leave(browser.one("#triage button").click)
        assert browser.text(".title .state") == "accepted"
    finally:
        browser.execute_cdp_cmd("Network.setExtraHTTPHeaders", {"headers": {}})
        site.project.call("reopen", 1, status=None)

"""A short pass of each adapter. It needs a release build of `jobtree`, and what the adapters need."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
JOBTREE = os.environ.get("JOBTREE") or Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release/jobtree"
SCHEMA = json.loads((ROOT / "spec/protocol.schema.json").read_text())
GUIDE = (ROOT / "docs/guide/adapters.md").read_text()
PROTOCOL = (ROOT / "docs/reference/protocol.md").read_text()

# The command, its file of deviations, and the laws that it breaks.
ADAPTERS = {
    "jobtree": (["jobtree/run"], None, ""),
    "kotlin": (["kotlin/run"], None, ""),
    "trio": (["python/run", "trio"], "python/trio.toml", "CAN-7 CAN-13 EXC-3 CTX-3"),
    "asyncio": (
        ["python/run", "asyncio"],
        "python/asyncio.toml",
        "JOB-4 JOB-5 CAN-1 CAN-5 CAN-6 CAN-7 CAN-8 CAN-13 EXC-3 CTX-3 CHAN-1 CHAN-2",
    ),
}


def conform(folder, *arguments):
    done = subprocess.run([JOBTREE, "conform", "--json", *arguments], cwd=folder, stdout=subprocess.PIPE)
    assert done.returncode in (0, 1)
    return json.loads(done.stdout)


def with_verdict(report, verdict):
    return [law["id"] for law in report["laws"] if law["verdict"] == verdict]


def validator(part):
    return Draft202012Validator({"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{part}"})


@pytest.mark.parametrize("name", ADAPTERS)
def test_a_runtime_keeps_all_but_its_declared_laws(name, tmp_path):
    (script, *rest), deviations, broken = ADAPTERS[name]
    sizes = ["--programs", "100" if deviations else "2000", "--races", "30", "--rounds", "200", "--timeout", "60"]
    declared = ["--deviations", HERE / deviations] if deviations else []
    report = conform(tmp_path, *sizes, *declared, "--", HERE / script, *rest)
    assert [it for it in report["findings"] if not it["deviation"]] == []
    assert report["passed"]
    assert with_verdict(report, "differs") == broken.split()
    assert report["unseen_deviations"] == []


@pytest.mark.parametrize("name", ADAPTERS)
def test_a_runtime_agrees_on_generated_programs_with_queues(name, tmp_path):
    (script, *rest), deviations, _ = ADAPTERS[name]
    # On later programs the spec differs from Kotlin: docs/evidence/real-kotlin.md lists how.
    sizes = ["--queues", "--programs", "30" if deviations else "300", "--rounds", "0", "--timeout", "60"]
    declared = ["--deviations", HERE / deviations] if deviations else []
    report = conform(tmp_path, *sizes, *declared, "--", HERE / script, *rest)
    assert [it for it in report["findings"] if not it["deviation"]] == []
    assert report["passed"] and report["queues"]


@pytest.mark.parametrize("name", ADAPTERS)
def test_every_line_fits_the_schema(name, tmp_path):
    (script, *rest), _, _ = ADAPTERS[name]
    tapped = ["sh", "-c", 'tee requests | "$@" | tee answers', "sh", HERE / script, *rest]
    conform(tmp_path, "--programs", "0", "--races", "3", "--rounds", "1", "--timeout", "60", "--", *tapped)
    requests = (tmp_path / "requests").read_text().splitlines()
    hello, *answers = (tmp_path / "answers").read_text().splitlines()
    assert len(requests) == len(answers) > 30
    # The requests to the others are among those to Kotlin.
    for part, lines in [("hello", [hello]), ("answer", answers), ("request", requests if name == "kotlin" else [])]:
        for line in lines:
            validator(part).validate(json.loads(line))
    if name == "kotlin":
        assert json.loads(hello)["features"] == SCHEMA["$defs"]["hello"]["properties"]["features"]["items"]["enum"]


@pytest.mark.parametrize("seed", ["1", "2", "3"])
def test_the_search_finds_the_attach_race_of_an_old_kotlin(seed, tmp_path):
    sizes = ["--programs", "0", "--races", "0", "--seed", seed, "--timeout", "60"]
    report = conform(tmp_path, *sizes, "--", HERE / "kotlin/run", "1.8.0")
    assert any(it["law"] == "JOB-4" and "R1" in it["name"] for it in report["findings"])


def test_the_schema_refuses_what_the_kit_does():
    for wrong in [{"id": 1}, {"id": 1, "run": {"events": [{"at": 1, "saw": 2}], "uncaught": [], "end": "hung"}}]:
        assert not Draft202012Validator(SCHEMA).is_valid(wrong)


def test_the_protocol_pages_lines_fit_the_schema():
    lines = "".join(re.findall(r"```json\n(.*?)```", PROTOCOL, re.DOTALL)).splitlines()
    assert len(lines) == 4
    for line in lines:
        Draft202012Validator(SCHEMA).validate(json.loads(line))


def test_the_guides_adapter_works(tmp_path):
    (tmp_path / "tiny.py").write_text(re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1])
    report = conform(tmp_path, "--programs", "0", "--", sys.executable, "tiny.py")
    assert report["passed"]
    assert {"JOB-3", "CAN-2", "EXC-2", "EXC-4"} <= set(with_verdict(report, "holds"))


@pytest.mark.parametrize(
    ("command", "tool"), [(["kotlin/run"], "java"), (["python/run", "trio"], "python3"), (["jobtree/run"], "cargo")]
)
def test_a_script_names_the_tool_that_is_missing(command, tool, tmp_path):
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    bare = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    done = subprocess.run([HERE / command[0], *command[1:]], env=bare, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"`{tool}` is missing" in done.stderr

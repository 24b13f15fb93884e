"""GAP folders."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from cua_nb.agentos import AgentResolveError, UnsupportedAgentError, start_run
from cua_nb.agentos.gap.folder import load_gap
from cua_nb.errors import InvalidAction
from tests.support.board import until

MANIFEST = "name: clerk\nversion: 1.0\ndescription: A café's clerk\n"
SKILL = "---\nname: filing\ndescription: How to file\n---\nSee forms.md\n"
PYTHON = json.dumps(sys.executable)


def gap(manifest="", **files):
    """In a name, ``__`` is a slash and the last ``_`` a dot."""
    for name, text in {"agent_yaml": MANIFEST + manifest, **files}.items():
        path = Path("gap", ".".join(name.replace("__", "/").rsplit("_", 1)))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path("gap")


def script(code, more=""):
    return (
        "name: run\nparameters: {properties: {word: {type: string}, path: {}}, required: [word]}\n"
        f"implementation:\n  script: {{command: {PYTHON}, args: [-c, {json.dumps(code)}], {more}}}"
    )


def hooks(event, command, matcher="*"):
    return json.dumps({event: [{"matcher": matcher, "command": command}]})


async def finished(folder, **options):
    return await (await start_run("Work", gap_dir=folder, **options))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_read_the_same_however_they_were_saved(encoding):
    files = {
        "Agent_YML": MANIFEST + "Runtime:\n  Max-Turns: '3'\n  budget_usd:\n",
        "soul_MD": "Be kind.\nAlways.\n",
        "Skills__a__skill_md": SKILL,
    }
    folder = gap(**{n: text.replace("\n", "\r\n").encode(encoding) for n, text in files.items()})
    (folder / "agent.yaml").unlink()
    loaded = load_gap(folder)

    assert loaded.manifest.runtime.max_turns == 3
    assert loaded.prompt.startswith("A café's clerk\n\nBe kind.\nAlways.\n\n")
    assert loaded.prompt.endswith("- filing: How to file")


@pytest.mark.parametrize(
    ("manifest", "files", "words"),
    [
        ("mcp_servers: {a: {}}", {}, "mcp_servers"),
        ("extends: ../base", {}, "extends"),
        ("", {"agents__helper_md": "Help"}, "agents/"),
        ("tools: [Bash]", {}, "the tool Bash"),
        ("skills: [baking]", {}, "the skill baking"),
        ("", {"tools__w_yaml": "name: w\nimplementation: {builtin: Write}"}, "the tool w"),
        ("", {"tools__run_yaml": script("")}, "script tool run.*allow_host_scripts"),
        ("", {"hooks__hooks_yaml": hooks("PreToolUse", "true")}, "hooks.*allow_host_scripts"),
        ("", {"hooks__hooks_yaml": hooks("Stop", "true")}, "stop in hooks.yaml"),
        ("compliance: {supervision: {human_in_the_loop: conditional}}", {}, "human_in_the_loop"),
        ("runtime: {max_turns: 0}", {}, "runtime.max_turns"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(manifest, files, words):
    with pytest.raises(UnsupportedAgentError, match=words):
        load_gap(gap(manifest, **files))


@pytest.mark.parametrize(
    ("manifest", "files", "words"),
    [
        ("runtime:\nmax_turns: 3", {}, "Write it as runtime.max_turns"),
        ("runtime: {max_turn: 3}", {}, "Write it as runtime.max_turns"),
        ("runtime: {max_turns: 3}\nruntime: {}", {}, "line 5: the key runtime is repeated"),
        ("runtime:\n\tmax_turns: 3", {}, "not valid YAML in line 5"),
        ("x: !!python/name:os.system", {}, "not valid YAML"),
        ("", {"RULES_md": "café".encode("cp1252")}, "RULES.md is not UTF-8"),
    ],
)
def test_a_mistake_is_located(manifest, files, words):
    with pytest.raises(AgentResolveError, match=words):
        load_gap(gap(manifest, **files))


async def test_prompts_model_and_skills_reach_the_run(proxy):
    proxy.definition["llm"] = None
    folder = gap(
        "model: {preferred: claude-opus-5-6, fallback: [x]}\ntools: [Read]\nskills: [filing]",
        AGENTS_md="Third",
        RULES_md="Second",
        SOUL_md="First",
        skills__filing__SKILL_md=SKILL,
        skills__filing__forms_md="Use form B",
    )
    files = ["", "forms.md", "../../RULES.md"]
    proxy.llm.script(*[("Skill", {"skill": "filing", "file": name}) for name in files])
    run = await finished(folder)

    assert [step.output for step in run.trajectory] == [SKILL, "Use form B", None]
    request = proxy.to("llm")[0].json
    assert request["model"] == "claude-opus-5-6"
    assert r"clerk\n\nFirst\n\nSecond\n\nThird" in str(request["system"])
    assert "no effect: model.fallback" in run.notes[-1]


@pytest.mark.parametrize(("limit", "requests"), [("max_turns: 2", 2), ("budget_usd: 0.000001", 1)])
async def test_limits_stop_the_run(proxy, limit, requests):
    proxy.llm.script(*[("Glob", {})] * 5)
    run = await finished(gap(f"runtime: {{{limit}}}"), prices={"input": 3, "output": 15})
    assert (run.status, len(proxy.to("llm"))) == ("stopped", requests)
    assert limit.partition(":")[0] in run.error


async def test_the_time_limit_stops_even_a_paused_run(proxy):
    proxy.llm.script(("Glob", {}))
    assert "runtime.timeout" in (await finished(gap("runtime: {timeout: 0.1}"), step=True)).error


@pytest.mark.parametrize(("mode", "held"), [("Always", "Glob"), ("destructive", "change")])
async def test_supervision_asks_a_person(proxy, mode, held):
    def change() -> None:
        pass

    proxy.llm.script(("Glob", {}), ("change", {}))
    folder = gap(f"compliance: {{supervision: {{human_in_the_loop: {mode}}}}}")
    run = await (await start_run("Work", gap_dir=folder, tools=[change])).paused()

    assert (run.pending.name, "human_in_the_loop" in run.pending.why) == (held, True)
    await run.stop()


async def test_a_script_gets_its_arguments_as_text_and_no_key(proxy):
    code = (
        "import json, os, sys; e = os.environ; print(json.dumps([json.load(sys.stdin)['word'], "
        "e['WORD'], e['PATH'] == 'x', e['MODE'], 'EXTRA' in e, "
        "'COMPUTER_AGENT_EGRESS_PROXY_SECRET' in e]))"
    )
    word, name = "$(touch pwned); `id` 'é'", "mcp__gap_tools__run"
    proxy.llm.script((name, {"word": 1}), (name, {"word": word, "path": "x", "extra": 1}))
    folder = gap(tools__run_yaml=script(code, "env: {MODE: 1}"))
    invalid, valid = (await finished(folder, allow_host_scripts=True)).trajectory

    assert "Invalid arguments" in invalid.error
    assert json.loads(valid.output) == [word, word, False, "1", False, False]
    assert proxy.calls[1]["name"] == name


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (script("raise SystemExit('Sorry')"), "exited with 1. Sorry"),
        (script("import time; time.sleep(600)", "timeout_ms: 50"), "within 50 ms"),
        (script("", "cwd: nowhere"), "could not be started"),
    ],
)
async def test_a_script_that_fails_says_how(text, words):
    (tool,) = load_gap(gap(tools__run_yaml=text), True).scripts
    with pytest.raises(InvalidAction, match=words):
        await tool({"word": ""})


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_stopping_ends_a_script():
    code = "import os, time; print(os.getpid(), file=open('pid', 'w', 1)); time.sleep(600)"
    (tool,) = load_gap(gap(tools__run_yaml=script(code)), True).scripts
    call, pid = asyncio.create_task(tool({"word": ""})), Path("gap/pid")
    await until(lambda: pid.exists() and pid.read_text())
    call.cancel()
    await until(lambda: not Path("/proc", pid.read_text().strip()).exists())


def says(**specific):
    return f"echo '{json.dumps({'hookSpecificOutput': specific})}'"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (says(permissionDecision="deny", permissionDecisionReason="No"), "A hook denied this. No"),
        (says(permissionDecision="ask"), "A hook asks first"),
        (says(updatedInput={}), "updatedInput"),
        ("exit 3", "no verdict"),
        ("echo '{'", "broken JSON"),
        ("""echo '{"continue": false}'""", "A hook stopped the run"),
    ],
)
async def test_a_hook_keeps_matching_calls_from_running(proxy, command, words):
    proxy.llm.script(("Glob", {}), ("Grep", {"pattern": "x"}))
    folder = gap(hooks__hooks_yaml=hooks("PreToolUse", command, "Read|Grep"))
    free, hooked = (await finished(folder, allow_host_scripts=True)).trajectory
    assert (free.executed, hooked.executed) == (True, False)
    assert words in hooked.error


async def test_a_hook_hears_of_a_call_that_ran(proxy):
    proxy.llm.script(("Glob", {"pattern": "*"}))
    await finished(
        gap(hooks__hooks_yaml=hooks("PostToolUse", "cat >heard")), allow_host_scripts=True
    )
    heard = json.loads(Path("gap/heard").read_text())
    assert (heard["tool_name"], heard["tool_input"]) == ("Glob", {"pattern": "*"})
    assert (heard["tool_use_id"], heard["tool_response"]) == (proxy.llm.call_ids[0], "gap/")

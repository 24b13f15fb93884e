"""Read a GAP folder. What it declares is honoured, refused, or named as not enforced."""

import difflib
import re
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import ValidationError

from cua_nb.agent.tools import FunctionTool
from cua_nb.agentos import files
from cua_nb.agentos.errors import AgentResolveError, UnsupportedAgentError
from cua_nb.agentos.gap import schema
from cua_nb.agentos.gap.scripts import script_tool
from cua_nb.errors import InvalidAction, summarise

_PROMPTS = ("SOUL.md", "RULES.md", "DUTIES.md", "AGENTS.md")
_REFUSED = {
    "mcp_servers": "they would bypass the egress proxy; bind them in AgentOS",
    "agents": "cua_nb runs no sub-agents",
    "delegation": "cua_nb runs no sub-agents",
    "dependencies": "cua_nb fetches no other agents",
    "extends": "cua_nb fetches no other agents",
}
_DESCRIPTIVE = {"spec_version", "version", "author", "license", "tags", "metadata"}
_LIMITS = ["runtime", "compliance", "compliance.supervision"]
_LIMITS += ["compliance.supervision.human_in_the_loop"]
_LIMITS += [f"runtime.{name}" for name in schema.Runtime.model_fields]
_UNUSED_FOLDERS = ("knowledge", "memory", "workflows", "config")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)

S = TypeVar("S", bound=schema.Section)


class Skill(NamedTuple):
    description: str
    file: Path


@dataclass(frozen=True)
class Gap:
    """`unenforced` names what the folder declares to no effect."""

    root: Path
    manifest: schema.Manifest
    prompt: str
    skills: dict[str, Skill]
    scripts: list[FunctionTool]
    hooks: schema.Hooks
    unenforced: list[str]

    def skill_tool(self) -> FunctionTool:
        def read_skill(skill: str, file: str = "") -> str:
            """Read a skill's instructions, or a file in its folder that they mention."""
            if skill not in self.skills:
                raise InvalidAction(f"The skills are {', '.join(self.skills)}, not {skill!r}.")
            main = self.skills[skill].file
            return files.Folder(main.parent).text(file or main.name)

        tool = FunctionTool(read_skill)
        tool.spec = tool.spec._replace(name="Skill")
        return tool


def load_gap(root: Path, allow_host_scripts: bool = False) -> Gap:
    root = root.expanduser().resolve()
    if not (file := _find(root, "agent.yaml", "agent.yml")):
        raise AgentResolveError(f"{root} has no agent.yaml. Point gap_dir at a GAP folder.")
    manifest = _parse(schema.Manifest, file)
    unread = [name for name in manifest.unread() if name not in _DESCRIPTIVE]
    _refuse_misspelt_limits(file, unread)
    tools = {path: _parse(schema.Tool, path) for path in _children(root, "tools", ".yaml", ".yml")}
    hooks_file = _find(_find(root, "hooks"), "hooks.yaml", "hooks.yml")
    hooks = _parse(schema.Hooks, hooks_file) if hooks_file else schema.Hooks()
    skills = _skills(root)

    refused = [f"{name} ({_REFUSED[name]})" for name in unread if name in _REFUSED]
    refused += [f"agents/ ({_REFUSED['agents']})"] * bool(_children(root, "agents"))
    refused += [f"{name} in hooks.yaml (use PreToolUse or PostToolUse)" for name in hooks.unread()]
    refused += _lacking(manifest, tools, skills)
    scripted = [
        t for t in tools.values() if t.implementation.script and not t.implementation.builtin
    ]
    if not allow_host_scripts:
        why = "it runs on this machine, outside any sandbox; allow_host_scripts=True permits that"
        refused += [f"the script tool {tool.name} ({why})" for tool in scripted]
        refused += [f"hooks/hooks.yaml ({why})"] * bool(hooks.pretooluse or hooks.posttooluse)
    if refused:
        lines = "".join(f"\n  {line}" for line in refused)
        raise UnsupportedAgentError(f"The GAP folder {root} is refused, as it declares:{lines}")

    return Gap(
        root=root,
        manifest=manifest,
        prompt=_prompt(root, manifest, skills),
        skills=skills,
        scripts=[script_tool(tool, root) for tool in scripted],
        hooks=hooks,
        unenforced=unread + [f"{name}/" for name in _UNUSED_FOLDERS if _children(root, name)],
    )


def _refuse_misspelt_limits(file: Path, unread: list[str]) -> None:
    """A limit that is misspelt, or indented wrongly, would otherwise quietly not hold."""
    for name in unread:
        last = name.rpartition(".")[2]
        for limit in _LIMITS:
            if difflib.get_close_matches(last, [limit.rpartition(".")[2]], cutoff=0.85):
                raise AgentResolveError(f"{file} has the unknown key {name}. Write it as {limit}.")


def _lacking(
    manifest: schema.Manifest, tools: dict[Path, schema.Tool], skills: dict[str, Skill]
) -> list[str]:
    built_in = {name.lower() for name in (*files.NAMES, "Skill")}
    have = f"the built-in tools are {', '.join(files.NAMES)}"
    lacking = [
        f"the tool {tool.name} (it needs implementation.script or .builtin, and {have})"
        for tool in tools.values()
        if (builtin := tool.implementation.builtin or "").lower() not in built_in
        and (builtin or not tool.implementation.script)
    ]
    known = built_in | {n.lower() for path, tool in tools.items() for n in (path.stem, tool.name)}
    lacking += [
        f"the tool {name} (tools/ lacks it, and {have})"
        for name in manifest.tools
        if name.lower().removeprefix("mcp__gap_tools__") not in known
    ]
    folders = {n.lower() for name, skill in skills.items() for n in (name, skill.file.parent.name)}
    missing = [name for name in manifest.skills if name.lower() not in folders]
    return lacking + [f"the skill {name} (there is no skills/{name}/SKILL.md)" for name in missing]


def _prompt(root: Path, manifest: schema.Manifest, skills: dict[str, Skill]) -> str:
    parts = [manifest.description, *(_text(f) for name in _PROMPTS if (f := _find(root, name)))]
    if skills:
        lines = [f"- {name}: {skill.description}" for name, skill in skills.items()]
        parts.append("\n".join(["When one of these skills fits, read it with Skill:", *lines]))
    return "\n\n".join(filter(None, map(str.strip, parts)))


def _skills(root: Path) -> dict[str, Skill]:
    skills = {}
    for folder in _children(root, "skills"):
        if file := _find(folder, "SKILL.md"):
            front = _FRONT_MATTER.match(_text(file))
            header = _parse(schema.SkillHeader, file, front[1] if front else "")
            skills[header.name or folder.name] = Skill(header.description.strip(), file)
    return skills


def _find(folder: Path | None, *names: str) -> Path | None:
    """In any letter case, as on the macOS or Windows machine where it may have been written."""
    wanted = [name.lower() for name in names]
    entries = sorted(folder.iterdir()) if folder and folder.is_dir() else []
    found = [path for path in entries if path.name.lower() in wanted]
    if len(found) > 1:
        raise AgentResolveError(f"{folder} has {found[0].name} and {found[1].name}. Remove one.")
    return found[0] if found else None


def _children(root: Path, name: str, *suffixes: str) -> list[Path]:
    folder = _find(root, name)
    entries = sorted(folder.iterdir()) if folder and folder.is_dir() else []
    visible = [path for path in entries if not path.name.startswith(".")]
    return [path for path in visible if not suffixes or path.suffix.lower() in suffixes]


def _text(file: Path) -> str:
    try:
        return files.decode(file.read_bytes())
    except UnicodeError:
        raise AgentResolveError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise AgentResolveError(f"{file} cannot be read: {error.strerror}.") from None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where PyYAML lets the later one undo the earlier."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key {key.value} is repeated"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _parse(kind: type[S], file: Path, text: str | None = None) -> S:
    try:
        fields = yaml.load(_text(file) if text is None else text, _Loader)
        return kind.model_validate({} if fields is None else fields)
    except yaml.MarkedYAMLError as error:
        line = f" in line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise AgentResolveError(f"{file} is not valid YAML{line}: {error.problem}.") from None
    except ValidationError as error:
        raise UnsupportedAgentError(f"{file} cannot be used: {summarise(error)}.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise AgentResolveError(f"{file} is not valid YAML: {error}") from None

"""--help, --version, the man page, the completion, and the commands that the docs show."""

import re
import shlex
import shutil

import pytest

from support import BUILD, HWLIMITS, ROOT, call, refusal, require

COMMANDS = ["run", "list", "info", "show", "spec", "check", "offload", "slurm", "fleet", "compare", "import", "report"]
COMMANDS += ["profile", "health", "help"]


def flags_of(command):
    return set(re.findall(r"(?:^ +|,\s*)(--?[a-z][a-z-]*)", call(command, "--help").stdout, re.MULTILINE))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_an_example_and_all_its_flags_in_the_man_page(command):
    assert f"Example: hwlimits {command} " in call(command, "--help").stdout
    page = (BUILD / "share/man/man1/hwlimits.1").read_text().replace("\\-", "-")
    section = page.split(f'.SS "hwlimits {command}:"\n')[1].split("\n.S")[0]
    assert [flag for flag in flags_of(command) - {"-h", "--help"} if flag not in section] == []


def test_help_says_what_the_flag_says():
    assert call("help").stdout == call("--help").stdout
    assert call("help", "fleet").stdout == call("fleet", "--help").stdout
    assert 'did you mean "fleet"' in refusal("help", "flet")


def test_the_man_page_renders_without_a_warning():
    require(shutil.which("groff"), "groff")
    done = call("-man", "-ww", "-Tascii", "-P-cbou", BUILD / "share/man/man1/hwlimits.1", program="groff")
    assert done.stderr == ""
    assert "--sustain TIME" in done.stdout


def test_the_version_names_the_commit_and_the_back_ends(fake_backends):
    first, second = call("--version", env=fake_backends(hip={})).stdout.splitlines()
    assert re.fullmatch(r"hwlimits [\d.]+ \(([0-9a-f]{10}(-dirty)?|unknown)\)", first)
    assert re.fullmatch(r"Back ends: HIP(, MPI)?; not in this build: CUDA, OpenCL(, MPI)?", second)


@pytest.mark.parametrize(
    ("line", "choices"),
    [
        ("s", ["show", "spec", "slurm"]),
        ("run --su", ["--sustain"]),
        ("run cpu memory-l", ["memory-latency", "memory-loaded-latency"]),
        ("run --quick di", ["disk", "disk-bandwidth", "disk-latency", "disk-sweep"]),
        ("run -o c", []),
        ("show c", []),
        ("help s", ["show", "spec", "slurm"]),
        ("fleet --h", ["--help", "--hostlist"]),
    ],
)
def test_bash_completes_commands_flags_and_benchmarks_and_leaves_files_to_itself(line, choices):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _hwlimits "$1"; echo "${COMPREPLY[@]}"'
    completion = BUILD / "share/bash-completion/completions/hwlimits"
    found = call("-c", script, completion, HWLIMITS, *line.split(), program="bash").stdout.split()
    assert found == choices


def test_the_docs_use_only_flags_and_pages_that_exist():
    known = {command: flags_of(command) for command in COMMANDS}
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        text = page.read_text()
        scripts = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
        for command, rest in re.findall(r"^hwlimits ([a-z]+) ([^#|>\n]*)", scripts, re.MULTILINE):
            own = shlex.split(f" {rest}".split(" -- ")[0])
            assert {word.split("=")[0] for word in own if word.startswith("-")} <= known[command], page
        for target in re.findall(r"\w\]\((?!http)([^)#]+)", text):
            assert (page.parent / target).exists(), (page, target)

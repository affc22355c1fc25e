"""Which back ends scripts/build asks for, with a script in CMake's place."""

import re
import shutil
from pathlib import Path

import pytest

from support import BUILD, ROOT, call

CMAKE = """#!/bin/sh
mkdir -p build
for word; do
  case $word in
    -DHWLIMITS_LEAVE_OUT=*) echo "HWLIMITS_LEAVE_OUT:STRING=${word#*=}" >build/CMakeCache.txt && >build/build.ninja ;;
    --build) for step in 1 2 3; do echo "${NINJA_STATUS}file $step"; done; cat errors 2>/dev/null && exit 1 ;;
  esac
done
true
"""


@pytest.fixture
def build():
    for folder in ("scripts", "tools", "system/dev", "system/sys/bus/pci/devices/0000:01:00.0"):
        Path(folder).mkdir(parents=True)
    shutil.copy(ROOT / "scripts/build", "scripts")
    for name, text in {"cmake": CMAKE, "dpkg-query": "#!/bin/sh\necho install ok installed\n"}.items():
        Path("tools", name).write_text(text)
        Path("tools", name).chmod(0o755)
    env = {"PATH": f"{Path.cwd()}/tools:/usr/bin:/bin", "HWLIMITS_SYSTEM_ROOT": Path.cwd() / "system"}
    return lambda *flags, status=0: call(*flags, program="scripts/build", env=env, status=status)


def left_out():
    return Path("build/CMakeCache.txt").read_text().partition("=")[2].replace(";", " ").split()


def test_a_local_build_has_only_the_kernels_of_cards_that_it_has_met(build):
    build("--local")
    assert left_out() == ["CUDA", "HIP"]
    Path("system/sys/bus/pci/devices/0000:01:00.0/vendor").write_text("0x10de\n")
    build("--local")
    assert left_out() == ["HIP"]
    Path("system/sys/bus/pci/devices/0000:01:00.0/vendor").unlink()
    Path("system/dev/kfd").touch()
    build("--local")
    assert left_out() == []


def test_a_plain_build_has_everything_and_a_local_one_takes_nothing_from_it(build):
    build("--local")
    build()
    assert left_out() == []
    build("--local")
    assert left_out() == []


def test_a_log_gets_one_line_and_every_error(build):
    assert len(build("--local").stderr.splitlines()) == 1
    Path("errors").write_text("a.cpp:1: error: no\n")
    assert build("--local", status=1).stderr == "a.cpp:1: error: no\n"


def test_a_first_run_shows_figures_before_the_rest_is_built(build):
    shutil.copy(ROOT / "scripts/run", "scripts")
    Path("scripts/build").write_text(f"""#!/bin/sh
        mkdir -p build/bin; echo "build $*" >&2
        for flag; do [ "$flag" = --local ] || ln -s '{BUILD}'/bin/"${{flag#*=}}" build/bin; done
        [ $# -gt 1 ] || ln -sf /bin/true build/bin/hwlimits""")
    early, _, late = call(program="scripts/run").stderr.partition("build --local\n")
    assert re.search(r"FP32 peak, all cores +[\d.]+ .FLOP/s\n.*RAM triad, all cores +[\d.]+ .B/s", early, re.DOTALL)
    assert late == ""
    assert call(program="scripts/run").stderr == "build --local\n"

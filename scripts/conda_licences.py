"""Copies the licences of the conda packages that own the files named on standard input, and of those named last.

Usage: conda_licences.py ENVIRONMENT FOLDER [PACKAGE...]
"""

import json
import sys
from pathlib import Path


def main(environment: str, folder: str, *named: str) -> None:
    prefix = Path(environment).resolve()
    files = {Path(line) for line in sys.stdin.read().splitlines()}
    notices = []
    for path in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(path.read_text())
        owned = files & {prefix / name for name in package["files"]}
        if not owned and package["name"] not in named:
            continue
        files -= owned
        texts = [path for path in Path(package["extracted_package_dir"], "info/licenses").rglob("*") if path.is_file()]
        texts += [prefix / name for name in package["files"] if name.startswith("share/licenses/")]
        if package["license"].startswith("GPL-3"):
            texts += Path("/usr/share/common-licenses").glob("GPL-3")
        if not texts:
            sys.exit(f"bundle: conda's cache has no licence text for {package['name']}; remove {prefix} and try again")
        Path(folder, package["name"]).write_bytes(b"\n\n".join(text.read_bytes() for text in texts))
        notices.append(f"{package['name']} {package['version']}: {package['license']}\n")
    if files:
        sys.exit(f"bundle: {min(files)} comes from this machine and not from conda-forge")
    lead = "These come from conda-forge, whose recipe for each names its source code.\n\n"
    Path(folder, "NOTICE").write_text(lead + "".join(notices))


if __name__ == "__main__":
    main(*sys.argv[1:])

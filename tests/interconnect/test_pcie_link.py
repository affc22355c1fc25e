"""The link findings, from fixture sysfs trees above the test device."""

from pathlib import Path

import pytest

from support import Result, measure

SPEEDS = {1: "2.5 GT/s PCIe", 3: "8.0 GT/s PCIe", 4: "16.0 GT/s PCIe"}


def build_path(*hops):
    """Each hop is (now, best[, vendor]) with links as (generation, width), from the root port down to the card."""
    folder = Path("system/sys/devices/pci0000:00").resolve()
    folders = []
    for bus, (now, best, *vendor) in enumerate(hops, start=4 - len(hops)):
        folder /= f"0000:{bus:02x}:00.0"
        folder.mkdir(parents=True)
        for which, (generation, width) in (("current", now), ("max", best)):
            (folder / f"{which}_link_speed").write_text(SPEEDS[generation] + "\n")
            (folder / f"{which}_link_width").write_text(f"{width}\n")
        (folder / "vendor").write_text(vendor[0] if vendor else "0x10de" if bus == 3 else "0x8086")
        folders.append(folder)
    Path("system/sys/bus/pci/devices").mkdir(parents=True)
    Path("system/sys/bus/pci/devices/0000:03:00.0").symlink_to(folder)
    return folders


def link_of(env):
    result = measure("gpu-transfer", env=env)
    facts = result.values("facts", "cuda:0")
    findings = result.at("findings", "cuda:0")
    faults = {key: findings[key] for key in ("pcie.link.narrow", "pcie.link.slow") if key in findings}
    limit = result.at("metrics", "cuda:0")["gpu.h2d.pinned"].get("limit")
    return (facts.get("pcie.generation"), facts.get("pcie.width")), limit, faults


def test_a_newer_card_in_a_pcie_1_1_slot_is_slow(fake_backends):
    build_path(((1, 16), (1, 16)), ((1, 16), (3, 16)))
    link, limit, faults = link_of(fake_backends(cuda={}))
    assert (link, limit, list(faults)) == ((1, 16), 4e9, ["pcie.link.slow"])
    assert "supports PCIe Gen3 but runs at Gen1" in faults["pcie.link.slow"]["message"]
    assert "Use a Gen3 slot" in faults["pcie.link.slow"]["message"]


def test_x16_behind_an_x8_bridge_is_narrow(fake_backends):
    build_path(((4, 8), (4, 8)), ((4, 8), (4, 16)), ((4, 16), (4, 16)), ((4, 16), (4, 16)))
    link, limit, faults = link_of(fake_backends(cuda={}))
    assert (link, list(faults)) == ((4, 8), ["pcie.link.narrow"])
    assert limit == pytest.approx(15.75e9, rel=1e-3)
    assert faults["pcie.link.narrow"]["evidence"]["slowest_hop"] == "0000:00:00.0"


def test_a_link_that_trained_narrow_in_a_wide_slot_is_to_be_reseated(fake_backends):
    build_path(((4, 4), (4, 16)), ((4, 4), (4, 16)))
    message = link_of(fake_backends(cuda={}))[2]["pcie.link.narrow"]["message"]
    assert "Reseat" in message
    assert "unless the card or its slot is wired so" in message


def test_a_thunderbolt_tunnel_gives_no_limit_and_no_blame(fake_backends):
    tunnel = ((1, 1), (1, 1))
    build_path(tunnel, tunnel, ((3, 4), (3, 4)), ((3, 4), (4, 16)))
    assert link_of(fake_backends(cuda={})) == ((None, None), None, {})
    findings = Result("result.json").at("findings", "cuda:0")
    assert "pcie.link.tunnel" in findings
    assert "metric.above_limit" not in findings


@pytest.mark.slow
def test_gen1_at_idle_but_gen4_under_load_is_healthy(fake_backends):
    folders = build_path(((1, 16), (4, 16)), ((1, 16), (4, 16)))
    files = [folder / "current_link_speed" for folder in folders]
    link, _, faults = link_of(fake_backends(cuda={"retraining_links": ",".join(map(str, files))}))
    assert (link, faults) == ((4, 16), {})
    assert files[-1].read_text() == SPEEDS[1]


def test_an_x8_radeon_is_not_judged_by_its_internal_x16_link(fake_backends):
    inside = ((4, 16), (4, 16), "0x1002")
    build_path(((4, 8), (4, 16)), ((4, 8), (4, 8), "0x1002"), inside, inside)
    link, _, faults = link_of(fake_backends(cuda={}))
    assert (link, faults) == ((4, 8), {})


def test_an_emulated_port_above_a_passed_through_card_is_ignored(fake_backends):
    build_path(((1, 1), (1, 1)), ((4, 16), (4, 16)))
    link, _, faults = link_of(fake_backends(cuda={}))
    assert (link, faults) == ((4, 16), {})


def test_a_hidden_link_gives_no_limit_and_no_blame(fake_backends):
    assert link_of(fake_backends(cuda={})) == ((None, None), None, {})

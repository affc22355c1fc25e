"""The GPU monitor, on the stand-in NVML and on fixture trees of amdgpu's files."""

import json
import os
import shutil
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from fake_nvml import FIRST_CARD, HEALTHY, set_card
from support import BUILD, call

READER = BUILD / "tests/gpu-readings"


@contextmanager
def watching(env):
    variables = os.environ | {key: str(value) for key, value in env.items()}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([READER, FIRST_CARD], env=variables, text=True, **pipes) as reader:

        def read():
            print(file=reader.stdin, flush=True)
            return json.loads(reader.stdout.readline())

        yield read


def readings(env):
    with watching(env) as read:
        return read()


def test_nvidia_readings_come_in_base_units():
    set_card("0001:c4:00.0")
    counts = {"ecc_corrected": 2**40, "ecc_uncorrected": 2, "remapped_rows": 3, "remap_pending": 1, "pcie_replays": 4}
    links = {"links": 4, "links_down": 1, "link_replays": 5, "link_recoveries": 6, "link_flit_crc": 7}
    load = {"clock": 1410, "busy": 90, "memory_busy": 25, "pcie_received": 1000, "pcie_sent": 10, "processes": "7,9"}
    assert readings(set_card(**counts, **links, **load, link_data_crc=8, power_limit=500_000)) == {
        "all_cards": [FIRST_CARD, "0001:c4:00.0"],
        "name": "NVIDIA Test Card",
        "needs_reset": None,
        "fabric_failed": None,
        "virtualization": "",
        "vbios": "96.00.74.00.01",
        "clocks": [1410e6, 2619e6],
        "max_clocks": [1980e6, 2619e6],
        "celsius": [55, 89],
        "watts": [400, 500, 700],
        "busy": [0.9, 0.25],
        "throttle": [],
        "lost": [False, False],
        "ecc": [True, 2**40, 2],
        "remapped": [3, True, False],
        "pcie_replays": 4,
        "links_up": [True, True, True, False],
        "link_errors": [5, 6, 15, None],
        "processes": [7, 9],
        "traffic": [1024000, 10240, False],
    }


def test_what_is_not_supported_is_unknown():
    seen = readings(set_card(**dict.fromkeys(HEALTHY)))
    assert seen.pop("lost") == [False, False]
    assert seen.pop("all_cards") == [FIRST_CARD]
    assert {item for value in seen.values() for item in (value or [None])} == {None}


def test_each_throttle_reason_has_its_name():
    names = {0x1: [], 0x2: ["clock_setting"], 0x4: ["power_cap"], 0x8: ["hardware_slowdown"], 0x20: ["heat"]}
    names |= {0x48: ["heat", "hardware_slowdown"], 0x80: ["power_brake"]}
    with watching(set_card(reasons=",".join(map(str, names)))) as read:
        assert [read()["throttle"] for _ in names] == list(names.values())
    assert readings(set_card(reasons=None, old_driver_reasons=0x40))["throttle"] == ["heat"]


def test_blackwell_counts_link_errors_in_fields():
    older = dict.fromkeys(("link_replays", "link_recoveries", "link_flit_crc", "link_data_crc"))
    kinds = ("malformed_packets", "bad_packets", "integrity_errors", "dropped_packets", "symbol_errors")
    errors = {f"blackwell_{kind}": 10**index for index, kind in enumerate(kinds)}
    assert readings(set_card(**older, **errors, blackwell_recoveries=2))["link_errors"] == [None, 2, None, 11111]


def test_a_card_without_spare_rows_retires_pages_and_a_driver_may_ask_for_help():
    pages = {"pages_retired_for_corrected": 2, "pages_retired_for_uncorrected": 1, "retirement_pending": 1}
    seen = readings(set_card(remapped_rows=None, **pages, recovery_action=1, fabric_status=27, virtualization="vgpu"))
    assert seen["remapped"] == [3, True, None]
    assert (seen["needs_reset"], seen["fabric_failed"], seen["virtualization"]) == (True, True, "vgpu")
    seen = readings(set_card(recovery_action=0, fabric_status=0, virtualization="whole"))
    assert (seen["needs_reset"], seen["fabric_failed"], seen["virtualization"]) == (False, False, "pass-through")


def test_a_lost_card_is_reported_whenever_it_went():
    with watching(set_card()) as read:
        assert read()["lost"] == [False, False]
        env = set_card(lost=1)
        assert read()["lost"] == [True, True]
    assert readings(env)["lost"] == [True, True]


def test_an_unknown_address_has_no_monitor():
    call("0000:99:00.0", program=READER, env=set_card(), status=1)


@pytest.mark.parametrize(("now", "most", "card"), [(8, 8, 0), (8, 16, 16), (16, 16, 16), (4, 8, 8)])
def test_a_width_that_the_slot_may_have_limited_is_not_the_cards(now, most, card):
    assert readings(set_card(pcie_generation=4, pcie_width=now, max_pcie_width=most))["widths"] == [now, card]


def amd_card(files):
    folder = Path("system/sys/bus/pci/devices", FIRST_CARD)
    for name, content in ({"vendor": "0x1002\n", "hwmon/hwmon4/name": "amdgpu\n"} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else str(content).encode())
    return {"HWLIMITS_SYSTEM_ROOT": Path("system").resolve()}


def metrics_table(revision, fields):
    table = bytearray(struct.pack("<HBB", 400, 1, revision).ljust(400, b"\xff"))
    for offset, data in fields.items():
        table[offset : offset + len(data)] = data
    return bytes(table)


def test_amd_readings_come_in_base_units():
    sensors = {"temp1_input": 40000, "temp2_input": 61000, "temp2_crit": 100000, "power1_input": 300_000_000}
    sensors |= {"power1_cap": 500_000_000, "power1_cap_default": 750_000_000, "freq1_input": 1_700_000_000}
    files = {f"hwmon/hwmon4/{name}": value for name, value in sensors.items()} | {
        "product_name": "AMD Test Card\n",
        "vbios_version": "113-M3000100-102\n",
        "pp_dpm_sclk": "S: 95Mhz *\n0: 500Mhz \n1: 2100Mhz \n",
        "pp_dpm_mclk": "0: 900Mhz \n1: 1300Mhz *\n",
        "gpu_busy_percent": "50\n",
        "ras/umc_err_count": "ue: 1\nce: 20\nde: 0\n",
        "ras/gfx_err_count": "ue: 2\nce: 0\n",
        "ras/gpu_vram_bad_pages": "0x00000001 : 0x00001000 : R\n0x00000002 : 0x00001000 : P\n",
        "pcie_replay_count": "7\n",
        "pcie_bw": "1000 10 256\n",
        "xgmi_error": "1\n",
        "gpu_metrics": metrics_table(7, {264: struct.pack("<4H", 0xFFFF, 1, 0, 1)}),
    }
    with watching(amd_card(files)) as read:
        assert read() == {
            "all_cards": [FIRST_CARD],
            "name": "AMD Test Card",
            "needs_reset": None,
            "fabric_failed": None,
            "virtualization": "",
            "vbios": "113-M3000100-102",
            "clocks": [1700e6, None],
            "max_clocks": [2100e6, 1300e6],
            "celsius": [61, 100],
            "watts": [300, 500, 750],
            "busy": [0.5, None],
            "throttle": None,
            "lost": [False, False],
            "ecc": [True, 20, 3],
            "remapped": [2, True, False],
            "pcie_replays": 7,
            "links_up": [True, False, True],
            "link_errors": [None, None, None, 1],
            "processes": None,
            "traffic": [256000, 2560, True],
        }
        amd_card({"xgmi_error": "0\n"})
        assert read()["link_errors"][3] == 1
        shutil.rmtree("system")
        assert read()["lost"] == [True, True]


@pytest.mark.parametrize(("revision", "offset"), [(6, 32), (7, 40), (8, 40)])
def test_an_instinct_is_throttled_by_what_held_most_of_the_time(revision, offset):
    def card(ticks, power, heat):
        counters = struct.pack("<6I", ticks % 2**32, 0, power, heat, 0, 0)
        return amd_card({"gpu_metrics": metrics_table(revision, {offset: counters})})

    with watching(card(2**32 - 10, 5000, 5000)) as read:
        assert read()["throttle"] is None
        card(2**32 + 990, 5900, 5010)
        assert read()["throttle"] == ["power_cap"]
        card(2**32 + 1990, 5900, 5800)
        assert read()["throttle"] == ["heat"]


@pytest.mark.parametrize(
    ("revision", "bit", "names"), [(3, 0, ["power_cap"]), (3, 34, ["heat"]), (9, 34, None), (10, 34, None)]
)
def test_a_radeon_names_its_throttler_in_a_known_version_of_the_table(revision, bit, names):
    table = metrics_table(revision, {112: struct.pack("<Q", 1 << bit)})
    assert readings(amd_card({"gpu_metrics": table}))["throttle"] == names


def attribute_table(attributes):
    """Version 1.9. Each attribute is its id, its struct code and its values."""
    table = struct.pack("<HBBi", 0, 1, 9, len(attributes))
    for number, code, values in attributes:
        head = 3 << 24 | "BbHhIiQq".index(code) << 20 | number << 10 | len(values)
        table += struct.pack(f"<Q{len(values)}{code}", head, *values)
    return table


def test_an_instinct_with_a_new_driver_lists_its_readings_by_id():
    def card(ticks, heat):
        counts = [(9, "I", [ticks]), (10, "I", [0]), (11, "I", [0]), (12, "Q", [heat])]
        table = attribute_table([(0, "H", [60]), (7, "Q", [1 << 40]), *counts, (31, "H", [0xFFFF, 1, 0, 1])])
        return amd_card({"gpu_metrics": table})

    with watching(card(1000, 5)) as read:
        assert read()["links_up"] == [True, False, True]
        card(2000, 900)
        assert read()["throttle"] == ["heat"]


def test_an_instinct_counts_errors_under_either_name_and_deferred_ones_as_lost():
    assert readings(amd_card({"ras/aca_umc": "ue: 7\nce: 3\nde: 2\n"}))["ecc"] == [True, 3, 9]


@pytest.mark.parametrize(("celsius", "names"), [(45, []), (108, ["heat"])])
def test_a_radeons_hotspot_bit_counts_only_when_it_is_hot(celsius, names):
    sensors = {"hwmon/hwmon4/temp2_input": 1000 * celsius, "hwmon/hwmon4/temp2_crit": 110_000}
    table = metrics_table(3, {112: struct.pack("<Q", 1 << 36)})
    assert readings(amd_card(sensors | {"gpu_metrics": table}))["throttle"] == names


@pytest.mark.parametrize(("registers", "is_lost"), [(b"\x02\x10\xa1\x74", False), (b"\xff" * 64, True)])
def test_an_amd_card_is_lost_when_its_registers_do_not_answer(registers, is_lost):
    assert readings(amd_card({"config": registers}))["lost"] == [is_lost, is_lost]


def test_a_partition_has_its_cards_readings():
    env = amd_card({"hwmon/hwmon4/freq1_input": 2_100_000_000})
    seen = json.loads(call(FIRST_CARD[:-1] + "5", program=READER, env=env, input="\n").stdout)
    assert seen["clocks"][0] == 2.1e9

"""Cards for the stand-in NVML in nvml/fake_nvml.cpp, whose first lines say how a value can change during a run."""

from pathlib import Path

from support import BUILD, require

FIRST_CARD = "0000:03:00.0"

# In NVML's units: MHz, mW, percent and KiB/s. Other keys are lost, old_driver_reasons, virtualization, fabric_status,
# processes (ids between commas), and those of nvmlDeviceGetFieldValues.
HEALTHY = {
    "name": "NVIDIA Test Card",
    "driver": "580.65.06",
    "vbios": "96.00.74.00.01",
    "clock": 1980,
    "max_clock": 1980,
    "memory_clock": 2619,
    "max_memory_clock": 2619,
    "reasons": 0,
    "temperature": 55,
    "slowdown_temperature": 89,
    "power": 400_000,
    "power_limit": 700_000,
    "default_power_limit": 700_000,
    "busy": 0,
    "memory_busy": 0,
    "ecc": 1,
    "ecc_corrected": 0,
    "ecc_uncorrected": 0,
    "remapped_rows": 0,
    "remap_pending": 0,
    "remap_failed": 0,
    "pcie_replays": 0,
    "pcie_received": 0,
    "pcie_sent": 0,
    "links": 18,
    "links_down": 0,
    "link_replays": 0,
    "link_recoveries": 0,
    "link_flit_crc": 0,
    "link_data_crc": 0,
}


def set_card(address=FIRST_CARD, **changes):
    """Makes or changes a healthy card, even during a run. None leaves a key out. Gives the environment to run in.

    The link is hidden unless pcie_generation, pcie_width, max_pcie_generation and max_pcie_width are given.
    """
    library = BUILD / "tests/nvml"
    require((library / "libnvidia-ml.so.1").exists(), "nvml.h from tests/requirements.txt, and a build after it")
    folder = Path("nvml-cards").resolve()
    folder.mkdir(exist_ok=True)
    draft = folder.with_name("nvml-draft")
    draft.write_text("".join(f"{key}={value}\n" for key, value in (HEALTHY | changes).items() if value is not None))
    draft.replace(folder / address)
    return {"LD_LIBRARY_PATH": library, "HWLIMITS_FAKE_NVML": folder}

from pathlib import Path

import pytest

from cgp_gym.bench.memory import usable_memory

pytestmark = pytest.mark.skipif(not Path("/proc/meminfo").exists(), reason="Control groups are Linux's")


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/", {"memory.max": 4096}, 4096),
        ("0::/job/step", {"job/memory.max": 8192, "job/step/memory.max": "max"}, 8192),
        ("5:cpu:/\n4:memory:/docker/abc\n0::/", {"memory/memory.limit_in_bytes": 2048}, 2048),
        ("4:memory:/job", {"memory/job/memory.limit_in_bytes": 2**63 - 4096}, None),
        ("0::/job", {"other/memory.max": 4096}, None),
    ],
)
def test_a_containers_or_a_jobs_limit_counts(tmp_path, membership, files, limit):
    contents = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": v for name, v in files.items()}
    for name, value in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    physical = 1024 * int(Path("/proc/meminfo").read_text().split()[1])
    assert usable_memory(tmp_path) == (limit or physical)

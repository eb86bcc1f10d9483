"""The memory of a run in which every case has an image of its own, of 1 MB.

python benchmarks/attachments.py [CASES]    # 10,000 by default, which needs 20 GB of disk
"""

import random
import sys
from io import BytesIO

from harness import mock_provider, run_llmeval, workload
from PIL import Image


def main() -> None:
    cases = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    png = BytesIO()
    Image.frombytes("L", (1000, 1000), random.Random(0).randbytes(10**6)).save(png, "PNG")
    with mock_provider() as mock, workload(cases, mock.port) as folder:
        suite = folder / "suite.yaml"
        attached = 'defaults:\n  attachments: ["{{ id }}.png"]\n'
        suite.write_text(suite.read_text().replace("defaults:\n", attached))
        for name in (folder / "topics.csv").read_text().split()[1:]:
            (folder / f"{name}.png").write_bytes(png.getvalue() + name.encode())
        for concurrency in 8, 64:
            cost = run_llmeval(folder, concurrency)
            kept = sum(1 for _ in (folder / "store/attachments").iterdir())
            print(f"{cases:,} cases, {concurrency:2} at once: {cost}, {kept:,} files in the store")


if __name__ == "__main__":
    main()

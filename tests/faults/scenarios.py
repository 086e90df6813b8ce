"""The commands that faults are injected into, and their inputs."""

import bz2
import gzip
import lzma
import random
import shutil
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]

# Inputs are in ../in, and outputs go to the working folder. With SAME a model's bytes repeat.
TRAIN = "train ../in/two.svm -o model"
SAME = "--deterministic --threads 2"
SHORT = "--threads 4 --epochs 2"
MACHINE = "--machine ../in/machine.xml"
DESIGN = "design --graph ../in/ring.edges -o design"
COMMANDS = {
    "train": f"{TRAIN} {SAME} --json",
    "trace": f"{TRAIN} {SAME} --trace trace --test ../in/two.svm --profile --json",
    "long-trace": f"{TRAIN} {SAME} --trace trace --rule sgd --tol 1e-12 --epochs 200",
    "newton": f"{TRAIN} {SAME} --rule newton",
    "hinge": f"{TRAIN} {SAME} --loss hinge --tol 1e-2",
    "squared-hinge": f"{TRAIN} {SAME} --loss squared-hinge --no-intercept",
    "squared": f"train ../in/prices.svm -o model {SAME} --loss squared",
    "unscaled": f"train ../in/unscaled.svm -o model {SAME}",
    "timestamps": f"train ../in/timestamps.svm -o model {SAME}",
    "l1": f"{TRAIN} {SAME} --l1-ratio 1",
    "elastic-net": f"train ../in/prices.svm -o model {SAME} --loss squared --l1-ratio 0.5",
    "classes": f"train ../in/five.svm -o model {SAME} --tol 1e-2",
    "classes-l1": f"train ../in/five.svm -o model {SAME} --l1-ratio 1 -c 0.1 --tol 1e-1",
    "weights": f"{TRAIN} {SAME} --row-weights ../in/weights --class-weight balanced",
    "warm": f"{TRAIN} {SAME} --init ../in/two.model -c 2",
    "wide": f"train ../in/wide.svm -o model {SAME}",
    "tall": f"train ../in/tall.svm -o model {SAME} --tol 1e-2",
    "list": f"train ../in/list --list -o model {SAME}",
    "gzip": f"train ../in/two.gz -o model {SAME} --epochs 1",
    "bzip2": f"train ../in/two.bz2 -o model {SAME} --epochs 1",
    "xz": f"train ../in/two.xz -o model {SAME} --epochs 1",
    "zstd": f"train ../in/small.zst -o model {SAME} --epochs 1",
    "hogwild": f"{TRAIN} {SHORT} --method hogwild",
    "hot-cold": f"{TRAIN} {SHORT} --rule dual --schedule hot-cold --replicas 1",
    "cyclades": f"{TRAIN} {SHORT} --method cyclades --json",
    "cyclades-hot": f"{TRAIN} {SHORT} --method cyclades-hot",
    "hogwild++": f"{TRAIN} {SHORT} --method hogwild++",
    "round-robin": f"{TRAIN} {SHORT} --method round-robin",
    "mini-batch": f"{TRAIN} {SHORT} --method mini-batch --shard-by-label",
    "lms": f"{TRAIN} {SHORT} --method lms --replicas 4",
    "saved-design": f"{TRAIN} {SHORT} --replicas 4 --design ../in/ring.json",
    "dsm": f"{TRAIN} {SHORT} --method dsm --graph ../in/ring.edges",
    "neighbours": f"{TRAIN} {SHORT} --replicas 4 --graph ring --degree 2",
    "admm": f"{TRAIN} {SHORT} --method admm --l1-ratio 1",
    "psra-hgadmm": f"{TRAIN} {SHORT} --method psra-hgadmm",
    "machine": f"{TRAIN} {SHORT} {MACHINE}",
    "cv": f"cv ../in/two.svm -o model {SAME} --folds 2 --c-values 0.1,1 --json",
    "cv-auc": f"cv ../in/two.svm {SAME} --fold-file ../in/folds --c-values 1 --metric auc",
    "checkpoint": f"{TRAIN} {SAME} --rule dual --checkpoint state",
    "resume": f"{TRAIN} {SAME} --rule dual --checkpoint state",
    "checkpoint-classes": f"train ../in/five.svm -o model {SAME} --tol 1e-2 --checkpoint state",
    "checkpoint-cv": f"cv ../in/two.svm -o model {SAME} --folds 2 --c-values 1 --checkpoint state",
    "convert": "convert ../in/two.svm ../in/two.gz -o copy",
    "converted": f"train ../in/two.copy -o model {SAME}",
    "several": f"train ../in/two.copy ../in/two.svm ../in/two.gz -o model {SAME}",
    "predict-converted": "predict ../in/two.model ../in/two.copy -o labels",
    "predict": "predict ../in/two.model ../in/two.svm -o labels --probabilities --json",
    "predict-tall": "predict ../in/two.model ../in/tall.svm -o labels",
    "predict-classes": "predict ../in/five.model ../in/five.svm --probabilities",
    "predict-liblinear": "predict ../in/two.liblinear ../in/two.gz -o labels",
    "export": "export ../in/five.model -o table",
    "export-liblinear": "export ../in/two.model --format liblinear -o liblinear",
    "inspect": "inspect ../in/five.svm --json",
    "inspect-model": "inspect ../in/five.model --json",
    "topology": f"topology {MACHINE} --json",
    "design": "design --graph ../in/path.edges -o design --dot dot --budget 0.9 --json",
    "design-matcha": f"{DESIGN} --cost-model matchings --strategy matcha --no-compare",
    "design-machine": f"design {MACHINE} -o design --quick",
    "design-saved": "design --design ../in/ring.json -o design --json",
    "simulate": "simulate --nodes 8 --degree 3 --iterations 20 --json",
    "simulate-data": "simulate --nodes 4 --graph ring --degree 2 --iterations 20 --epochs 2 "
    "--data ../in/two.svm --json",
    "compare": "compare ../in/two.svm -o . --methods auto --threads 1 --repeats 1 "
    "--no-plots --json",
}
# For passel-mpi on two ranks.
RANKS = {
    "ranks": f"{TRAIN} {SAME} --tol 1e-2 --checkpoint state",
    "ranks-newton": f"{TRAIN} {SAME} --rule newton --epochs 1",
    "ranks-groups": f"{TRAIN} --threads 1 --epochs 2 --method psra-hgadmm",
}


def rows(count, label, columns=40, spread=1, scale=1):
    """Seeded rows, whose `label` is a function of a noisy margin."""
    draw = random.Random(count)
    for _ in range(count):
        values = {k: draw.uniform(-1, 1) for k in sorted(draw.sample(range(1, columns), 5))}
        margin = sum(value * (k % 3 - 1) for k, value in values.items()) + draw.gauss(0, 0.5)
        words = (f"{k * spread}:{value * scale ** (k % 3):.4g}" for k, value in values.items())
        yield f"{label(margin)} {' '.join(words)}\n"


def sign(margin):
    return 1 if margin > 0 else -1


def make_inputs(folder, passel):
    folder.mkdir()
    texts = {
        "two.svm": rows(120, sign),
        "five.svm": rows(120, lambda margin: int(abs(margin) * 4) % 5),
        "prices.svm": rows(120, lambda margin: round(margin, 3)),
        "unscaled.svm": rows(120, sign, scale=1000),
        "timestamps.svm": (
            f"{line.rstrip()} 40:{1_700_000_000 + k}\n" for k, line in enumerate(rows(120, sign))
        ),
        "wide.svm": rows(120, sign, columns=400, spread=5_000_000),
        "tall.svm": rows(12_000, sign),
        "weights": (f"{1 + k % 3}\n" for k in range(120)),
        "folds": (f"{k % 2}\n" for k in range(120)),
        "list": [f"{folder}/two.svm\n", f"{folder}/two.gz\n"],
        "path.edges": ["0 1 1\n1 2 2\n"],
        "ring.edges": ["0 1 1\n1 2 1\n2 3 1\n0 3 5\n"],
    }
    for name, lines in texts.items():
        (folder / name).write_text("".join(lines))
    for suffix, codec in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        (folder / f"two.{suffix}").write_bytes(codec.compress((folder / "two.svm").read_bytes()))
    shutil.copy(TESTS / "inputs" / "same-zstd.svm.zst", folder / "small.zst")
    shutil.copy(TESTS / "machines" / "odd.xml", folder / "machine.xml")
    for command in (
        f"train two.svm -o two.model {SAME}",
        f"train five.svm -o five.model {SAME}",
        f"train two.svm -o half.model {SAME} --rule dual --epochs 2 --checkpoint resume.state",
        "convert two.svm -o two.copy",
        "export two.model --format liblinear -o two.liblinear",
        "design --graph ring.edges -o ring.json --no-compare",
    ):
        subprocess.run([passel, *command.split()], cwd=folder, capture_output=True, check=True)
